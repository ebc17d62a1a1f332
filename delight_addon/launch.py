"""Run as a script by another Python: starts the engine that came with this extension, whatever else is installed."""

import importlib
import importlib.util
import sys
from pathlib import Path

if __name__ == "__main__":
    scratch, packages = sys.argv[1:]
    sys.path.insert(0, packages)
    spec = importlib.util.spec_from_file_location(
        "delight_engine", Path(__file__).parents[1] / "engine" / "__init__.py"
    )
    assert spec and spec.loader
    sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules[spec.name])
    importlib.import_module("delight_engine.worker").serve(Path(scratch))
