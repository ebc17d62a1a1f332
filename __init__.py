"""The Blender extension. Its imports wait for `register`, so that other tools can load this folder without Blender."""


def register() -> None:
    from .delight_addon import register

    register()


def unregister() -> None:
    from .delight_addon import unregister

    unregister()
