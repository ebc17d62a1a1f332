"""`python3 -m training.quickstart`, in a checkout: set up `.venv`, build the extension and make the example.

It needs only the standard library.
"""

import runpy
import subprocess
import sys
import venv
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[1]


def main() -> None:
    if sys.version_info[:2] not in ((3, 11), (3, 13)):
        raise SystemExit("Run this with Python 3.11 or 3.13: Blender's `bpy` package is built for no other.")
    python = CHECKOUT / ".venv" / ("Scripts/python.exe" if sys.platform == "win32" else "bin/python")
    if not python.exists():
        venv.create(CHECKOUT / ".venv", with_pip=True, symlinks=sys.platform != "win32")

    def run(*arguments: str) -> None:
        if subprocess.run([python, "-m", *arguments], cwd=CHECKOUT, check=False).returncode:
            raise SystemExit(f"This step failed: {' '.join(arguments)}")

    print("Installing into .venv", flush=True)
    pins = runpy.run_path(str(CHECKOUT / "engine" / "requirements.py"))
    run("pip", "install", "--quiet", "--retries", "1", *pins["TORCH_LINKS"], pins["TORCH"], "--editable", ".[dev]")
    run("delight_training.extension", "dist")
    run("delight_training.example", "example")
    print(f"In Blender, install {CHECKOUT / 'dist/delight.zip'}. Press Install Engine, or set its Python to {python}")


if __name__ == "__main__":
    main()
