"""Result folders: each appears whole or not at all, and is replaced only by a result of the same pictures."""

import hashlib
import itertools
import json
import os
import shutil
import uuid
from collections.abc import Callable, Collection, Iterable, Iterator
from pathlib import Path
from typing import Any

from .errors import DeLightError, naming

FORMAT = 1
RESULT, SHEET = "result.json", "sheet.png"
_ORIGIN = ".origin"


def digest(parts: Iterable[str | Path]) -> str:
    return hashlib.sha256(b"\0".join(map(os.fsencode, parts))).hexdigest()[:16]


def publish(
    write: Callable[[Path], None],
    out: Path,
    stem: str,
    paths: list[Path],
    taken: Collection[Path] = (),
    stamp: str = "",
) -> Path:
    """Have `write` fill `out/<stem>`, or `<stem>-2` and so on if that is `taken` or holds something else.

    `paths` are the pictures, and `stamp` stands for their state and the options, for `finished`.
    """
    with naming(out):
        out.mkdir(parents=True, exist_ok=True)
        draft, source = out / f".delight-{uuid.uuid4().hex}", _source(paths)
        draft.mkdir()
        try:
            write(draft)
            files = sorted(path.name for path in draft.iterdir())
            (draft / _ORIGIN).write_text(json.dumps({"source": source, "stamp": stamp, "files": files}))
            return next(folder for folder in _candidates(out, stem, taken) if _moved(draft, folder, source, files))
        finally:
            shutil.rmtree(draft, ignore_errors=True)


def finished(out: Path, stem: str, paths: list[Path], taken: Collection[Path], stamp: str) -> Path | None:
    """The folder that already holds this very result, if one does."""
    for folder in itertools.takewhile(Path.exists, _candidates(out, stem, taken)):
        origin = _origin(folder)
        if origin.get("source") == _source(paths):
            return folder if origin["stamp"] == stamp and all((folder / f).exists() for f in origin["files"]) else None
    return None


def read_json(path: Path, parse: Callable[[dict[str, Any]], Any]) -> Any:
    """Parse the `result.json` of a folder, or that file itself."""
    path = path / RESULT if path.is_dir() else path
    with naming(path):
        try:
            data = json.loads(path.read_bytes())
            json.dumps(data, allow_nan=False)  # refuses NaN and infinity, which `loads` lets through
            if data["format"] > FORMAT:
                raise DeLightError(f"it has format {data['format']}, from a later DeLight: upgrade to read it")
            return parse(data)
        except KeyError as error:
            raise DeLightError(f"it is not a whole DeLight result of this kind: {error} is missing") from error
        except (ValueError, TypeError, AttributeError, IndexError) as error:
            raise DeLightError(f"it is not a DeLight result, or is damaged ({error})") from error


def to_json(data: dict[str, Any]) -> str:
    """A file name that is not valid text is escaped."""
    text = json.dumps({"format": FORMAT} | data, indent=2, ensure_ascii=False, allow_nan=False)
    return text.encode("utf-8", "backslashreplace").decode() + "\n"


def _source(paths: list[Path]) -> str:
    return digest(path.resolve() for path in paths)


def _candidates(out: Path, stem: str, taken: Collection[Path]) -> Iterator[Path]:
    names = itertools.chain([stem], (f"{stem}-{number}" for number in itertools.count(2)))
    return (out / name for name in names if out / name not in taken)


def _moved(draft: Path, folder: Path, source: str, files: list[str]) -> bool:
    try:
        draft.rename(folder)  # fails if the folder holds anything, also when another process just made it
    except OSError:
        if not folder.exists():
            raise
        if _origin(folder).get("source") != source:
            return False
        for name in (*files, _ORIGIN):  # the stamp goes last, so that an interrupted move is done again
            (draft / name).replace(folder / name)
    return True


def _origin(folder: Path) -> dict[str, Any]:
    try:
        return dict(json.loads((folder / _ORIGIN).read_bytes()))
    except (OSError, ValueError):
        return {}
