"""A training run's settings. Each field is also an option of `delight-train train`."""

from dataclasses import dataclass, field
from pathlib import Path


@dataclass(frozen=True)
class TrainConfig:
    out: Path = field(metadata={"help": "folder for the checkpoint, curves and weights; a run found there is resumed"})
    panoramas: Path | None = field(default=None, metadata={"help": "folder of .exr or .hdr panoramas"})
    merl: Path | None = field(default=None, metadata={"help": "folder of MERL fits; without it, Principled alone"})
    from_weights: Path | None = field(default=None, metadata={"help": "weights to go on from"})
    task: str = field(default="default", metadata={"help": "which network"})
    minutes: float = field(default=60.0, metadata={"help": "time budget, over which the learning rate decays"})
    steps: int = field(default=0, metadata={"help": "a budget in steps instead, which makes a run repeatable"})
    batch: int = field(default=16, metadata={"help": "examples a step in each process"})
    learning_rate: float = field(default=7e-4, metadata={"help": "its peak"})
    weight_decay: float = field(default=0.05, metadata={"help": "of the weight matrices"})
    seed: int = field(default=0, metadata={"help": "of the first weights and of the data"})
    workers: int = field(default=0, metadata={"help": "processes that make the data, on the CPU"})
    reuse: int = field(
        default=1, metadata={"help": "steps that learn from each batch, if making them holds a GPU back"}
    )
    bf16: bool = field(default=True, metadata={"help": "bfloat16 convolutions"})
    validation_batches: int = field(default=24, metadata={"help": "size of the validation set"})
    save_minutes: float = field(default=5.0, metadata={"help": "time between validations and checkpoints"})
