"""`python3 -m training.quickstart`, in a checkout: set up `.venv`, build the extension and make the example.

It needs only the standard library.
"""

import subprocess
import sys
import venv
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[1]
TORCH = "torch==2.13.0"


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
    if sys.platform == "linux":  # where the usual build is one for CUDA, of several gigabytes
        index = "https://download.pytorch.org/whl/cpu"
        run("pip", "install", "--quiet", "--no-deps", "--retries", "1", "--index-url", index, f"{TORCH}+cpu")
    run("pip", "install", "--quiet", TORCH, "--editable", ".[dev]")
    run("delight_training.extension", "dist")
    run("delight_training.example", "example")
    print(f"In Blender, install {CHECKOUT / 'dist' / 'delight.zip'} and set its Python to {python}")


if __name__ == "__main__":
    main()
