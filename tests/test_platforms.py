"""What differs on Windows and macOS, as far as it can be tried from anywhere."""

import sys

import pytest

from delight_engine.arguments import batch_of
from delight_engine.requirements import unsupported


def test_wildcards_are_expanded_where_the_shell_does_not(tmp_path, monkeypatch):
    for name in ("take [1] 10.jpg", "take [1] 2.jpg", "take 1 3.jpg"):
        (tmp_path / name).touch()
    monkeypatch.chdir(tmp_path)
    inputs = ["take [1]*.jpg", "take [1] 2.jpg", "absent*.jpg"]
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", "win32")
        batch = batch_of({"command": "decompose", "inputs": inputs, "out": "out"})
    assert batch.inputs == ["take [1] 2.jpg", "take [1] 10.jpg", "take [1] 2.jpg", "absent*.jpg"]


@pytest.mark.parametrize(
    ("computer", "named"),
    [
        (("darwin", "x86_64", "15.1"), "Intel"),
        (("darwin", "arm64", "13.6"), "macOS 13.6"),
        (("darwin", "arm64", "26.0"), ""),
        (("win32", "AMD64", ""), ""),
    ],
)
def test_a_computer_without_pytorch_is_named(computer, named):
    lack = unsupported(*computer)
    assert named in lack and bool(lack) == bool(named)
