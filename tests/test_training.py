import hashlib
import io
import json
import os
import socket
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from itertools import islice
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from balls import lamp, room, save
from PIL import Image
from safetensors import safe_open
from safetensors.torch import load_file

from delight_engine.capture.srgb import encode_srgb
from delight_engine.decompose.network import ProbeNet
from delight_engine.drawing import as_image
from delight_engine.shading.directions import mean
from delight_engine.shading.resample import shrink
from delight_engine.weights import shipped, trained
from delight_training import trainer
from delight_training.batches import batches
from delight_training.benchmarks.errors import RINGS, relighting_errors
from delight_training.benchmarks.relighting import relighting
from delight_training.cli import main
from delight_training.config import TrainConfig
from delight_training.data.jpeg import through_jpeg
from delight_training.data.probes import ProbeSource
from delight_training.data.surfaces.sources import SurfaceSource, pixels_and_patches
from delight_training.optimiser import Optimiser
from delight_training.tasks import default


@pytest.fixture(scope="module")
def panoramas(tmp_path_factory):
    folder, rows = tmp_path_factory.mktemp("panoramas"), ["slug,split,kind"]
    for split, name in (("train", "city"), ("validation", "forest"), ("test", "interior")):
        save(folder / f"{name}.exr", room(name)[0])
        rows.append(f"{name},{split},any")
    (folder / "index.csv").write_text("\n".join(rows))
    return folder


def arguments(panoramas, out, *extra):
    return ["train", f"--panoramas={panoramas}", f"--out={out}", "--batch=2", "--validation-batches=1", *extra]


def recipe(path):
    with safe_open(path, "pt") as file:
        return json.loads(file.metadata()["recipe"])


def test_examples_are_seeded_and_agree_with_their_truth(panoramas):
    source = ProbeSource(panoramas, None, "train", torch.device("cpu"))
    city = shrink(room("city"), 128)
    torch.testing.assert_close(source.panoramas, city / mean(city).mean(), rtol=0.01, atol=1e-3)
    batch, again = (source.batch(np.random.default_rng(3), 24) for _ in range(2))
    assert torch.equal(batch["sums"], again["sums"])
    unspoilt = (batch["sums"][:, 3:6].sum((1, 2, 3)) == 0) & (batch["toned"] == 0)
    ratio = mean(batch["sums"][:, :3]).sum(1) / mean(batch["clean"] * batch["sums"][:, 6:]).sum(1)
    assert 0 < unspoilt.sum() < 24 and float(ratio[unspoilt].median()) == pytest.approx(1, abs=0.02)


def test_a_mirrored_batch_is_as_true(panoramas):
    source = ProbeSource(panoramas, None, "train", torch.device("cpu"))
    batch = source.batch(np.random.default_rng(1), 12)
    turned, network = source.mirrored(batch), trained("default", ProbeNet)
    with torch.no_grad():
        before, after, torn = (
            default.losses(network, each, False) for each in (batch, turned, turned | {"light": batch["light"]})
        )
    assert abs(after["loss"] / before["loss"] - 1) < 0.1 and torn["matte"] > 3 * after["matte"]
    torch.testing.assert_close(turned["up"], batch["up"] * torch.tensor([-1, 1, 1]))


def test_mirrored_surfaces_are_shaded_as_before():
    source = SurfaceSource(None, pixels_and_patches)
    batch = source.batch(np.random.default_rng(0), 2)
    turned = source.mirrored(batch)
    loose = [torch.einsum("xlp,xp->lp", each["lights"], each["normal"]) for each in (batch, turned)]
    patches = [torch.einsum("blx,bxhw->blhw", each["patch lights"], each["patch normal"]) for each in (batch, turned)]
    torch.testing.assert_close([loose[1], patches[1]], [loose[0], patches[0].flip(-1)])
    torch.testing.assert_close(turned["patch normal"][:, 0], -batch["patch normal"][:, 0].flip(-1))
    assert torch.equal(turned["patch pictures"], batch["patch pictures"].flip(-1))


def test_a_reused_batch_comes_back_later_and_mirrored(tmp_path):
    source = SimpleNamespace(
        batch=lambda rng, size: {"n": torch.tensor(rng.random())}, mirrored=lambda batch: {"n": -batch["n"]}
    )
    stream = batches(source, TrainConfig(tmp_path, reuse=3), 0, 0, torch.device("cpu"))
    seen = [float(batch["n"]) for batch, _ in islice(stream, 400)]
    assert [n for n in seen if abs(n) == seen[0]] == [seen[0], -seen[0], seen[0]] and len(set(seen[:40])) == 40


def test_jpeg_losses_are_libjpegs():
    codes = (encode_srgb(0.4 * shrink(room("city"), 128)) * 255).round() / 255
    file = io.BytesIO()
    as_image(codes[0]).save(file, "JPEG", quality=88)
    real = torch.from_numpy(np.array(Image.open(file))).permute(2, 0, 1) / 255
    assert (through_jpeg(codes, 88) - real).abs().mean() < 0.5 * (codes - real).abs().mean()


def test_part_of_a_step_equals_a_step_at_a_lower_rate(tmp_path):
    def stepped(rate, progress):
        torch.manual_seed(0)
        network = torch.nn.Linear(40, 40)
        optimiser = Optimiser(network, TrainConfig(tmp_path, learning_rate=rate), torch.device("cpu"))
        optimiser.schedule(1000, progress)
        network(torch.randn(50, 40)).square().mean().backward()
        optimiser.step()
        return network.state_dict()

    torch.testing.assert_close(stepped(0.2, 0.65), stepped(0.1, 0), atol=1e-3, rtol=0)
    assert (stepped(0.2, 0)["weight"] - stepped(0.1, 0)["weight"]).abs().max() > 0.01


def test_a_resumed_run_equals_an_unbroken_one(panoramas, tmp_path, monkeypatch):
    options = ["--steps=3", "--save-minutes=0", "--no-bf16"]
    main(arguments(panoramas, tmp_path / "whole", *options))
    save_checkpoint = trainer.save_checkpoint

    def interrupted(*state):
        save_checkpoint(*state)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(trainer, "save_checkpoint", interrupted)
        main(arguments(panoramas, tmp_path / "broken", *options))
    main(arguments(panoramas, tmp_path / "broken", *options))
    whole, broken = (torch.load(tmp_path / name / "checkpoint.pt") for name in ("whole", "broken"))
    assert broken["progress"]["step"] == 3
    torch.testing.assert_close(broken["network"], whole["network"])
    assert list((tmp_path / "whole").glob("events.out.tfevents*"))


def test_two_processes_go_on_from_the_shipped_weights(panoramas, tmp_path):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2", "--master-addr=127.0.0.1"]
    options = arguments(panoramas, tmp_path, "--minutes=0.03", "--from-weights", str(shipped("default")))
    command = [*torchrun, f"--master-port={port}", "-m", "delight_training", *options]
    loopback = {"GLOO_SOCKET_IFNAME": "lo"} if sys.platform == "linux" else {}
    subprocess.run(command, check=True, timeout=300, env=os.environ | loopback)
    assert torch.load(tmp_path / "checkpoint.pt")["progress"]["seconds"] >= 1.8
    *earlier, last = recipe(tmp_path / "default.safetensors")
    assert earlier == recipe(shipped("default")) and last["processes"] == 2


def test_the_shipped_weights_are_half_precision_with_a_recipe():
    assert {tensor.dtype for tensor in load_file(shipped("default")).values()} == {torch.float16}
    assert sum(run["core_minutes"] for run in recipe(shipped("default"))) >= 60


def test_relighting_errors_forgive_level_but_not_colour_or_a_lost_sun():
    truth = 0.5 + lamp((0, 0, 1), 6, RINGS)
    assert max(relighting_errors(7 * truth, truth).values()) < 1e-4
    assert relighting_errors(truth * torch.tensor([2, 1, 0.5]).view(3, 1, 1), truth)["matte"] > 0.25
    lost = relighting_errors(truth.clamp(max=1), truth)
    assert lost["matte"] > 0.1 and lost["rough"] > 0.1


def test_the_benchmark_runs_beside_the_unwrap(panoramas, capsys):
    means = relighting(panoramas, None, "test", 4, ["default"], jpeg=False)
    assert means["default"]["rough"] < means["unwrap"]["rough"]
    assert "re-synthesis" in capsys.readouterr().out


@pytest.fixture
def poly_haven():
    """A local stand-in for the API: its address, its pages, and the requests that it got."""
    pages, requests = {}, []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            requests.append((self.path, self.headers["User-Agent"]))
            self.send_response(200)
            self.end_headers()
            page = pages[self.path]
            self.wfile.write(page if isinstance(page, bytes) else json.dumps(page).encode())

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        address = f"http://127.0.0.1:{server.server_port}"
        pages["/assets?type=hdris"] = {slug: {} for slug in ("barn", "quay", "courtyard", "../escape")}
        for slug in ("barn", "quay"):
            pages[f"/{slug}.hdr"] = slug.encode()
            file = {"url": f"{address}/{slug}.hdr", "md5": hashlib.md5(slug.encode()).hexdigest()}
            pages[f"/files/{slug}"] = {"hdri": {"1k": {"hdr": file}}}
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield address, pages, requests
        server.shutdown()


def test_download_checks_and_resumes(poly_haven, tmp_path):
    address, pages, requests = poly_haven
    command = ["download", "--out", str(tmp_path), "--api", address]
    pages["/quay.hdr"] = b"damaged"
    assert main(command) == 1 and [path.name for path in tmp_path.iterdir()] == ["barn.hdr"]
    pages["/quay.hdr"] = b"quay"
    assert main(command) == 0 and sorted(path.name for path in tmp_path.iterdir()) == ["barn.hdr", "quay.hdr"]
    assert requests.count(("/barn.hdr", "DeLight")) == 1
