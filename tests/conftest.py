import importlib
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


@pytest.fixture(scope="session")
def client(tmp_path_factory):
    from delight_training import extension

    extension.install(extension.build_zip(tmp_path_factory.mktemp("zip")))
    module = importlib.import_module(f"{extension.MODULE}.delight_addon.client")
    yield module
    module.stop()


@pytest.fixture
def ball(client):
    """A mesh that has a material, in a scene that has a world."""
    import bpy

    from delight_training import cycles

    mesh = cycles.ball_scene()
    mesh.active_material = bpy.data.materials.new("Mine")
    bpy.context.scene.world = bpy.data.worlds.new("My world")
    return mesh


@pytest.fixture(scope="session")
def sunny_file(tmp_path_factory):
    from balls import CHROME, lamp, picture, room, save

    return save(tmp_path_factory.mktemp("sunny") / "sunny.exr", picture(CHROME, room() + 2 * lamp((1, -1, 1), 2)))


@pytest.fixture(scope="session")
def bump_folder(tmp_path_factory):
    from surfaces import bump, shoot

    return shoot(tmp_path_factory.mktemp("scans") / "bump", bump()[1])
