"""What pip is asked for, by the quickstart, the offline zip and the add-on's install button."""

import sys
import tomllib
from pathlib import Path

# On Linux the usual build is one for CUDA, of several gigabytes.
TORCH = "torch==2.13.0+cpu" if sys.platform == "linux" else "torch==2.13.0"
TORCH_LINKS = ["--find-links", "https://download.pytorch.org/whl/cpu/torch/"] if sys.platform == "linux" else []
DOWNLOAD_MB, INSTALLED_MB = 300, 1100


def requirements() -> list[str]:
    """From `pyproject.toml`, which a checkout and the extension both hold."""
    project = tomllib.loads((Path(__file__).resolve().parents[1] / "pyproject.toml").read_text("utf-8"))
    return [TORCH, *project["project"]["dependencies"]]


def unsupported(system: str, machine: str, macos: str) -> str:
    """What this computer is, if Blender runs on it but this PyTorch does not. pip would only list version numbers."""
    if system != "darwin":
        return ""
    if machine != "arm64":
        return "Intel Macs or Blender's Intel build"
    return f"macOS {macos} (it needs 14 or later)" if int(macos.partition(".")[0]) < 14 else ""
