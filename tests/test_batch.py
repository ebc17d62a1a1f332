import json
import os
import shutil
import subprocess
import sys

import pytest
from balls import CHROME, GREY, picture, room, save

from delight_engine import pipeline, read_result
from delight_engine.cli import main
from delight_engine.lighting import read_light
from delight_engine.shading.directions import mean


@pytest.fixture
def run(capfd):
    def command(*arguments):
        code = main(["decompose", *map(str, arguments)])
        summary = json.loads(capfd.readouterr().out.splitlines()[-1])
        assert code == (summary["failed"] > 0)
        return summary

    return command


@pytest.fixture
def probes(chrome_file, tmp_path):
    (tmp_path / "probes").mkdir()
    for name in ("10", "2", "1", "._1", "1_mask"):
        shutil.copy(chrome_file, tmp_path / "probes" / f"{name}.exr")
    return tmp_path / "probes"


def statuses(summary):
    return {each["name"]: each["status"] for each in summary["results"]}


def test_only_what_changed_is_done_again(run, probes, tmp_path):
    out = tmp_path / "out"
    assert list(statuses(run(probes, "--out", out)).items()) == [("1", "done"), ("2", "done"), ("10", "done")]
    os.utime(probes / "2.exr", (0, 0))
    (out / "10" / "sheet.png").unlink()
    (probes / "3.jpg").touch()
    assert statuses(run(probes, "--out", out)) == {"1": "skipped", "2": "done", "3": "failed", "10": "done"}
    (out / "1" / "result.json").write_text("{")
    for extra in ([], ["--pitch", 5], ["--pitch", 5, "--force"]):
        assert run(probes / "1.exr", "--out", out, *extra)["done"] == 1
    assert sorted(path.name for path in out.iterdir()) == ["1", "10", "2"]


def test_ctrl_c_and_then_a_resume(run, probes, tmp_path, monkeypatch):
    real = pipeline.run

    def interrupted(paths, *rest):
        if paths[0].stem == "2":
            raise KeyboardInterrupt
        return real(paths, *rest)

    with monkeypatch.context() as patch:
        patch.setattr(pipeline, "run", interrupted)
        assert main(["decompose", str(probes), "--out", str(tmp_path / "out")]) == 130
    assert statuses(run(probes, "--out", tmp_path / "out")) == {"1": "skipped", "2": "done", "10": "done"}


def test_two_shards_write_to_one_folder_at_once(probes, tmp_path):
    command = [
        sys.executable,
        "-m",
        "delight_engine",
        "decompose",
        str(probes),
        "--out",
        str(tmp_path / "out"),
        "--shard",
    ]
    shards = [subprocess.Popen([*command, shard], stdout=subprocess.PIPE) for shard in ("1/2", "2/2")]
    summaries = [json.loads(shard.communicate()[0].splitlines()[-1]) for shard in shards]
    assert [list(statuses(each)) for each in summaries] == [["1", "10"], ["2"]]
    assert len([read_result(path) for path in (tmp_path / "out").iterdir()]) == 3


def test_two_batches_of_the_same_files_leave_one_whole_result_each(probes, tmp_path):
    command = [sys.executable, "-m", "delight_engine", "decompose", probes, "--out", tmp_path / "out", "--force"]
    assert [batch.wait() for batch in [subprocess.Popen(command), subprocess.Popen(command)]] == [0, 0]
    assert sorted(path.name for path in (tmp_path / "out").iterdir()) == ["1", "10", "2"]
    assert all(read_result(path) and read_light(path).any() for path in (tmp_path / "out").iterdir())


def test_a_days_set_ups_keep_their_relative_brightness(run, tmp_path, capfd):
    day = tmp_path / "day"
    for name, level, shutter in (("a noon", 8, 0.01), ("b dusk", 1, 0.08)):
        (day / name).mkdir(parents=True)
        for stem, material, factor in (("chrome 1", CHROME, 1), ("chrome 2", CHROME, 0.25), ("grey", GREY, 4)):
            pixels = picture(material, room() * (4 * level * shutter * factor))[:3]
            save(day / name / f"{stem}.jpg", pixels, ExposureTime=shutter * factor)
    assert main(["decompose", str(day), "--sets", "--dry-run", "--out", str(tmp_path / "out")]) == 0
    assert [line.split(":")[0] for line in capfd.readouterr().out.splitlines()] == ["a noon", "b dusk"]
    assert not (tmp_path / "out").exists()

    summary = run(day, "--sets", "--out", tmp_path / "out")
    noon, dusk = (float(mean(read_light(tmp_path / "out" / name)).mean()) for name in ("a noon", "b dusk"))
    assert noon / dusk == pytest.approx(8, rel=0.1) and len(read_result(tmp_path / "out" / "a noon").balls) == 2
    assert summary["contact_sheet"] == str(tmp_path / "out" / "contact_sheet.png")
