import random
from pathlib import Path

import pytest

from delight_engine import DeLightError
from delight_engine.scan.light_files import read_light_file

PICTURES = [Path("café 1.jpg"), Path("café 2.jpg"), Path("café 10.jpg")]
CLEAN = "3\ncafé 2.jpg 0.5 0 0.75\ncafé 1.jpg 0 -0.5 0.75\ncafé 10.jpg -0.5 0.25 0.75\n"


def read(folder, data, name="lights.lp"):
    (folder / name).write_bytes(data)
    return read_light_file(folder / name, PICTURES)


@pytest.mark.parametrize(
    "data",
    [
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.replace("\n", "\r").encode(),
        CLEAN.encode("utf-16"),
        CLEAN.encode("cp1252"),
        CLEAN.replace("é", "e\u0301").encode(),
        CLEAN.replace("café", "C:\\My Photos\\café").encode(),
        CLEAN.replace("0.", "0,").replace(",jpg", ".jpg").encode(),
        CLEAN.replace("g ", "g,").replace("5 0", "5,0").replace("0 0", "0,0").replace("0 -", "0,-").encode(),
        CLEAN.replace("café", '"café').replace(".jpg ", '.jpg"\t').encode(),
        CLEAN.upper().encode(),
        CLEAN.replace(".jpg", ".tif").encode(),
        CLEAN[2:].replace("\n", "  \n\n").encode(),
    ],
)
def test_an_lp_file_as_people_have_it(tmp_path, data):
    listing = read(tmp_path, data)
    assert listing == read(tmp_path, CLEAN.encode())
    assert listing.paths[0] == PICTURES[1] and listing.directions[2] == (-0.5, 0.25, 0.75) and not listing.warning


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (CLEAN.replace("3", "4", 1), "promises 4"),
        (CLEAN.replace("10.", "11."), "not in the folder"),
        (CLEAN.replace("10.", "1."), "twice"),
        (CLEAN.replace(" 0.25", ""), "line 4"),
        (CLEAN.replace("0.75", "-0.75"), "behind"),
        (CLEAN.replace("0.5 0 0.75", "0 0 0"), "no length"),
        ("", "0 lights"),
    ],
)
def test_a_wrong_lp_file_names_its_fault(tmp_path, text, words):
    with pytest.raises(DeLightError, match=words):
        read(tmp_path, text.encode())


def test_diligents_files(tmp_path):
    (tmp_path / "filenames.txt").write_text("café 10.jpg\ncafé 1.jpg\n", "utf-8")
    (tmp_path / "light_intensities.txt").write_text("1 2 3\n0,5\n")
    listing = read(tmp_path, b"0 0 1\n1e-1 0 1\n", "light_directions.txt")
    assert listing.paths == [PICTURES[2], PICTURES[0]] and listing.intensities == [(1, 2, 3), (0.5, 0.5, 0.5)]


@pytest.mark.parametrize("name", ["lights.lp", "light_directions.txt"])
def test_any_bytes_give_lights_or_a_message(tmp_path, name):
    rng, outcomes = random.Random(0), set()
    for _ in range(400):
        data = bytearray(CLEAN.encode())
        for _ in range(rng.randint(1, 4)):
            at = rng.randrange(len(data))
            data[at : at + rng.randint(0, 3)] = rng.choice(
                [b"", b"\0", b"\n", b",", b"nan", b"1e999", rng.randbytes(2)]
            )
        try:
            outcomes.add(len(read(tmp_path, bytes(data[2 * (name != "lights.lp") :]), name).directions))
        except DeLightError:
            outcomes.add("refused")
    assert outcomes == {3, "refused"}
