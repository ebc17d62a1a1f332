import os
import tempfile

import pytest

# Blender reads this once, on import. Tests must never touch a real set-up.
_RESOURCES = tempfile.TemporaryDirectory(prefix="delight-tests-")
os.environ["BLENDER_USER_RESOURCES"] = _RESOURCES.name
os.environ.pop("DELIGHT_PYTHON", None)


@pytest.fixture(scope="session")
def chrome_file(tmp_path_factory):
    from balls import CHROME, picture, room, save

    return save(tmp_path_factory.mktemp("chrome") / "ball.exr", picture(CHROME, room()))


@pytest.fixture(scope="session")
def paint_file(tmp_path_factory):
    from balls import RED_PAINT, picture, room, save

    return save(tmp_path_factory.mktemp("paint") / "ball.exr", picture(RED_PAINT, room()))
