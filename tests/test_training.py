import hashlib
import json
import os
import socket
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pytest
import torch
from balls import lamp, room, save
from safetensors import safe_open
from safetensors.torch import load_file

from delight_engine.shading.directions import mean
from delight_engine.weights import shipped
from delight_training import trainer
from delight_training.benchmarks.errors import RINGS, relighting_errors
from delight_training.benchmarks.relighting import relighting
from delight_training.cli import main
from delight_training.data.probes import ProbeSource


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
    source = ProbeSource(panoramas, None, "train")
    assert [place.name for place in source.panoramas] == ["city"]
    batch, again = (source.batch(np.random.default_rng(3), 24) for _ in range(2))
    assert torch.equal(batch["sums"], again["sums"])
    unspoilt = (batch["sums"][:, 3:6].sum((1, 2, 3)) == 0) & (batch["toned"] == 0)
    ratio = mean(batch["sums"][:, :3]).sum(1) / mean(batch["clean"] * batch["sums"][:, 6:]).sum(1)
    assert 0 < unspoilt.sum() < 24 and float(ratio[unspoilt].median()) == pytest.approx(1, abs=0.02)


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
