"""Each fault gives a message, leaves earlier results as they were, and lets the next run work."""

import json
import os
import random
import struct
import subprocess
import sys
import zlib
from contextlib import suppress
from pathlib import Path

import pytest
from PIL import Image

from delight_engine import DeLightError, decompose, read_result, render, weights
from delight_engine.cli import main

needs_limits = pytest.mark.skipif(sys.platform != "linux", reason="uses Linux's resource limits")


def files_in(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def limited(limits, *arguments):
    script = "import resource, sys; from delight_engine.cli import main\n"
    script += "".join(f"resource.setrlimit(resource.RLIMIT_{name}, ({n}, {n}))\n" for name, n in limits.items())
    command = [sys.executable, "-B", "-c", script + "sys.exit(main())", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, check=False)


@needs_limits
def test_a_disk_that_fills_in_the_middle_of_the_map(chrome_file, tmp_path):
    decompose(chrome_file, tmp_path)
    before = files_in(tmp_path)
    done = limited({"FSIZE": 50_000}, "decompose", chrome_file, "--out", tmp_path, "--pitch", 10)
    assert done.returncode == 1 and len(done.stderr.splitlines()) == 1 and "too large" in done.stderr
    assert files_in(tmp_path) == before
    assert decompose(chrome_file, tmp_path, pitch=10).folder == tmp_path / "ball"


@needs_limits
def test_a_read_only_folder(chrome_file, tmp_path):
    decompose(chrome_file, tmp_path)
    before = files_in(tmp_path)
    tmp_path.chmod(0o555)
    bound = ["setpriv", "--bounding-set=-dac_override"] * (os.geteuid() == 0)  # root could write anyway
    command = [*bound, sys.executable, "-m", "delight_engine", "decompose", chrome_file, "--out", tmp_path, "--force"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    tmp_path.chmod(0o755)
    assert (done.returncode, done.stderr) == (1, f"delight: {tmp_path}: Permission denied\n")
    assert files_in(tmp_path) == before and decompose(chrome_file, tmp_path).folder == tmp_path / "ball"


def test_a_disk_that_fills_at_the_sheet(chrome_file, tmp_path, monkeypatch):
    def refuse(*arguments, **options):
        raise OSError(28, "No space left")

    decompose(chrome_file, tmp_path)
    before = files_in(tmp_path)
    with monkeypatch.context() as patch, pytest.raises(DeLightError, match="No space left"):
        patch.setattr(Path, "write_bytes", refuse)
        decompose(chrome_file, tmp_path, pitch=10)
    assert files_in(tmp_path) == before and [path.name for path in tmp_path.iterdir()] == ["ball"]
    assert read_result(decompose(chrome_file, tmp_path, pitch=10).folder).pitch == 10


def test_damaged_weights(paint_file, tmp_path, monkeypatch, capfd):
    (tmp_path / "cut").write_bytes(weights.shipped("joint").read_bytes()[:100_000])
    command = ["decompose", str(paint_file), "--out", str(tmp_path / "out"), "--method", "joint"]
    weights.trained.cache_clear()
    with monkeypatch.context() as patch:
        patch.setattr(weights, "shipped", lambda name: tmp_path / "cut")
        assert main(command) == 1 and "install DeLight again" in capfd.readouterr().err
    assert main(command) == 0


def test_a_later_format_is_refused(tmp_path):
    (tmp_path / "result.json").write_text('{"format": 2}', "utf-8-sig")
    with pytest.raises(DeLightError, match="later DeLight"):
        read_result(tmp_path)


def test_a_damaged_result_gives_a_picture_or_a_message(paint_file, tmp_path):
    folder, rng = decompose(paint_file, tmp_path).folder, random.Random(0)
    text = (folder / "result.json").read_text()
    for cut in (0, 1, len(text) // 2):
        (folder / "result.json").write_text(text[:cut])
        with pytest.raises(DeLightError, match="damaged"):
            read_result(folder)
    for _ in range(150):
        data = json.loads(text)
        part = rng.choice([data, data, data["principled"], data["phong"], data["view"]])
        part[rng.choice(list(part))] = rng.choice([None, "x", [], [1], {}, {"a": 1}, -5, float("nan"), 1e999])
        (folder / "result.json").write_text(json.dumps(data))
        with suppress(DeLightError):
            assert json.loads(read_result(folder).to_json())["format"] == 1
    (folder / "result.json").write_text(text)
    assert render(folder, size=16).any()


@needs_limits
def test_headers_that_claim_a_huge_picture(tmp_path):
    for name in ("a.png", "b.jpg", "c.bmp"):
        Image.new("RGB", (16, 16), "red").save(tmp_path / name)
    png, jpeg, bmp = (bytearray((tmp_path / name).read_bytes()) for name in ("a.png", "b.jpg", "c.bmp"))
    png[16:24] = struct.pack(">II", 60000, 60000)
    png[29:33] = struct.pack(">I", zlib.crc32(png[12:29]))
    struct.pack_into(">HH", jpeg, jpeg.index(b"\xff\xc0") + 5, 60000, 60000)
    struct.pack_into("<II", bmp, 18, 30000, 30000)
    radiance = b"#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n-Y 30000 +X 30000\n" + bytes(64)
    for name, data in (("a.png", png), ("b.jpg", jpeg), ("c.bmp", bmp), ("d.hdr", radiance)):
        (tmp_path / name).write_bytes(data)
    done = limited({"DATA": 2 << 30, "CPU": 60}, "decompose", tmp_path, "--out", tmp_path / "out")
    assert done.returncode == 1 and done.stderr.count("256 megapixels") == 4, done.stderr
