import json
import shutil
import subprocess
import sys

import OpenEXR
import pytest
import torch
from balls import CHROME, lamp, picture, room, save
from PIL import Image

from delight_engine import decompose, read_result
from delight_engine.cli import main


def run(*arguments):
    return main([str(argument) for argument in arguments])


def names(folder):
    return sorted(path.name for path in folder.iterdir() if path.name != ".origin")


def test_the_result_folder(paint_file, tmp_path):
    assert run("decompose", paint_file, "--out", tmp_path) == 0
    assert names(tmp_path / "ball") == ["environment.exr", "result.json", "sheet.png"]
    result = json.loads((tmp_path / "ball" / "result.json").read_text())
    assert (result["format"], result["method"], result["circle"]) == (1, "default", [80, 80, 80])
    assert {"pitch", "roll", "lights", "fit_error", "warnings"} <= result.keys()
    assert result["phong"].keys() == {"diffuse", "specular", "gloss"}
    assert {"Base Color", "Metallic", "Roughness"} <= result["principled"].keys()
    assert read_result(tmp_path / "ball") == decompose(paint_file).result
    assert OpenEXR.File(str(tmp_path / "ball" / "environment.exr")).channels()["RGB"].pixels.dtype == "float16"


def test_a_sun_that_overflows_half_is_written_as_float(tmp_path):
    found = decompose(save(tmp_path / "a.exr", picture(CHROME, 100 * (room() + lamp((0, -1, 1), 1)))), tmp_path)
    pixels = OpenEXR.File(str(found.folder / "environment.exr")).channels()["RGB"].pixels
    assert pixels.dtype == "float32" and 65504 < pixels.max() < 1e8


def test_bad_files_get_a_line_each_and_the_rest_are_finished(chrome_file, tmp_path, capfd):
    causes = {"empty.png": "empty", "text.jpg": "not a picture", "black.png": "all black", "absent.exr": "no such file"}
    (tmp_path / "empty.png").touch()
    (tmp_path / "text.jpg").write_text("not a picture")
    save(tmp_path / "black.png", torch.zeros(3, 64, 64))
    for name in ("cut.jpg", "cut.png", "cut.exr", "cut.tif", "cut.hdr", "cut.webp"):
        data = save(tmp_path / name, picture(CHROME, room())[:3]).read_bytes()
        (tmp_path / name).write_bytes(data[: len(data) * 2 // 3])
        causes[name] = "cut short"
    for name in ("junk.heic", "junk.dng"):
        (tmp_path / name).write_bytes(bytes(range(256)) * 20)
        causes[name] = "damaged"
    capfd.readouterr()
    assert run("decompose", *(tmp_path / name for name in causes), chrome_file, "--out", tmp_path / "out") == 1
    for line, (name, cause) in zip(capfd.readouterr().err.splitlines(), causes.items(), strict=True):
        assert name in line and cause in line
    assert names(tmp_path / "out") == ["ball"]


def test_the_same_stem_never_overwrites(chrome_file, paint_file, tmp_path):
    run("decompose", chrome_file, paint_file, "--out", tmp_path / "one run")
    for file in (chrome_file, paint_file, paint_file):
        run("decompose", file, "--out", tmp_path / "three runs")
    for out in tmp_path.iterdir():
        assert names(out) == ["ball", "ball-2"]
        assert [read_result(out / name).principled.metallic for name in names(out)] == pytest.approx([1, 0], abs=0.02)


def test_users_files_in_the_way_are_kept(chrome_file, tmp_path):
    (tmp_path / "ball").mkdir()
    (tmp_path / "ball" / "environment.exr").write_text("mine")
    folder = decompose(chrome_file, tmp_path).folder
    (folder / "notes.txt").write_text("mine too")
    assert decompose(chrome_file, tmp_path).folder == folder == tmp_path / "ball-2"
    assert (tmp_path / "ball" / "environment.exr").read_text() == "mine" and (folder / "notes.txt").exists()


def test_odd_names_stay_text(chrome_file, tmp_path):
    stem = "-é 球 'a' $(b) %d"
    assert run("decompose", shutil.copy(chrome_file, tmp_path / f"{stem}.exr"), "--out", tmp_path / "ö") == 0
    assert read_result(tmp_path / "ö" / stem).balls[0].file == f"{stem}.exr"


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--circle", 900, 80, 50], "does not fit"),
        (["--circle", 80, 80, 0], "at least"),
        (["--pitch", "nan"], "pitch"),
        (["--material", "velvet"], "velvet"),
        (["--material", "chrome", "--material", "grey"], "2 materials"),
        (["--mask", "absent.png"], "absent.png"),
    ],
)
def test_bad_options_name_their_cause(chrome_file, tmp_path, capfd, options, words):
    assert run("decompose", chrome_file, "--out", tmp_path, *options) == 1
    assert words in capfd.readouterr().err


def test_render_swaps_light_and_material(chrome_file, paint_file, tmp_path):
    chrome, paint = (decompose(file, tmp_path).folder for file in (chrome_file, paint_file))
    assert run("render", paint / "result.json", "--light", chrome, "--size", 64, "--out", tmp_path / "a.png") == 0
    red, green, _, alpha = Image.open(tmp_path / "a.png").getpixel((32, 40))
    assert red > 1.5 * green and alpha == 255
    assert run("render", "grey", "--light", chrome_file, "--out", tmp_path / "b.exr") == 1  # not a panorama


def test_a_render_never_replaces_the_map_that_lights_it(chrome_file, tmp_path):
    folder = decompose(chrome_file, tmp_path).folder
    light = folder / "environment.exr"
    before = light.read_bytes()
    for arguments in ([folder], [folder / "result.json"], ["grey", "--light", folder], ["grey", "--light", light]):
        assert run("render", *arguments, "--out", light) == 1
    assert light.read_bytes() == before


def test_help_does_not_load_torch():
    script = "import sys, delight_engine.cli, delight_engine.worker; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0
