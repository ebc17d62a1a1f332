"""The one exception that users are meant to read."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


class DeLightError(Exception):
    """Something that the user can put right. The message is one line and names the cause."""

    def __init__(self, cause: str, path: Path | None = None) -> None:
        super().__init__(f"{path}: {cause}" if path else cause)
        self.cause, self.path = cause, path


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """Blame this file for any error inside that does not yet name one."""
    try:
        yield
    except DeLightError as error:
        if error.path:
            raise
        raise DeLightError(error.cause, path) from error
    except OSError as error:
        raise DeLightError(error.strerror or str(error), path) from error
