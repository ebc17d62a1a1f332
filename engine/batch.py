"""Many results in one run, for the command line and for Blender's batch script. Planning loads no PyTorch."""

import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from os import PathLike
from pathlib import Path
from typing import Any

from .errors import DeLightError
from .folders import digest, finished, publish
from .names import VERSION
from .options import FilePath, Options, Report, ScanOptions
from .pictures import entries, pictures_in
from .result import read_result
from .scan.result import read_scan

CONTACT_SHEET = "contact_sheet.png"


@dataclass(frozen=True)
class Job:
    name: str
    paths: list[Path]  # pictures, or a scan's one folder
    options: Options | ScanOptions
    problem: str = ""  # why it cannot run

    def at_exposure(self, exposure: float) -> "Job":
        assert isinstance(self.options, Options)
        return replace(self, options=replace(self.options, exposure=exposure))


@dataclass(frozen=True)
class Outcome:
    name: str
    status: str  # done, skipped or failed
    folder: str = ""
    warnings: list[str] = field(default_factory=list)
    error: str = ""


@dataclass(frozen=True)
class Batch:
    """What was asked for. Every field is plain data, so that it can be sent to the engine's process."""

    command: str  # decompose or scan
    inputs: list[str]
    out: str
    options: dict[str, Any]
    sets: bool = False
    shard: tuple[int, int] = (1, 1)
    force: bool = False
    contact_sheet: bool = False

    def jobs(self) -> list[Job]:
        """Those of every shard."""
        inputs = list(map(Path, self.inputs))
        if self.command == "scan":
            return [Job(path.resolve().name, [path], ScanOptions(**self.options)) for path in inputs]
        options = Options(**self.options)
        if self.sets:
            folders = [each for path in inputs for each in self._set_ups(path)]
            return [_of_folder(folder, replace(options, bracket=True, together=True)) for folder in folders]
        groups = [_of_folder(path, options) if path.is_dir() else Job(path.stem, [path], options) for path in inputs]
        if (options.bracket or options.together) and all(group.paths for group in groups):
            paths = [path for group in groups for path in group.paths]
            return [Job(paths[0].stem, paths, options)]
        return [job for group in groups for job in [Job(path.stem, [path], options) for path in group.paths] or [group]]

    def share(self, jobs: list[Job]) -> list[Job]:
        return jobs[self.shard[0] - 1 :: self.shard[1]]

    def _set_ups(self, day: Path) -> list[Path]:
        folders = [
            each
            for each in entries(day)
            if each.is_dir() and not Path(self.out).resolve().is_relative_to(each.resolve())
        ]
        if not folders:
            raise DeLightError("it has no subfolders, and --sets takes each subfolder as one set-up", day)
        return folders


def run_batch(batch: Batch, report: Report, tell: Callable[[int, int, Outcome], None]) -> dict[str, Any]:
    """Goes on past bad files, and gives the summary. `tell` hears of each outcome, with its number and their count."""
    start, jobs, out = time.monotonic(), batch.jobs(), Path(batch.out)
    if batch.sets and (reference := _reference_exposure(jobs)):
        jobs = [job.at_exposure(reference) for job in jobs]
    jobs, outcomes, taken = batch.share(jobs), [], set[Path]()
    for job in jobs:
        outcomes.append(_run(job, out, taken, batch.force, report))
        taken.add(Path(outcomes[-1].folder))
        tell(len(outcomes), len(jobs), outcomes[-1])
    summary: dict[str, Any] = {
        name: sum(each.status == name for each in outcomes) for name in ("done", "skipped", "failed")
    }
    folders = [Path(each.folder) for each in outcomes if each.folder]
    if folders and (batch.sets or batch.contact_sheet):
        from .contact_sheet import write_contact_sheet

        path = out / (CONTACT_SHEET if batch.shard[1] == 1 else CONTACT_SHEET.replace(".", f"_{batch.shard[0]}."))
        write_contact_sheet(folders, path)
        summary["contact_sheet"] = str(path)
    return summary | {"seconds": round(time.monotonic() - start, 2), "results": list(map(asdict, outcomes))}


def _of_folder(folder: Path, options: Options) -> Job:
    paths = pictures_in(folder)[0]
    return Job(folder.resolve().name, paths, options, "" if paths else f"{folder}: it holds no pictures")


def _run(job: Job, out: Path, taken: set[Path], force: bool, report: Report) -> Outcome:
    try:
        if job.problem:
            raise DeLightError(job.problem)
        stamp = digest([VERSION, repr(job.options), *_states(job)])
        if not force and (folder := finished(out, job.name, job.paths, taken, stamp)):
            with suppress(DeLightError):  # a damaged result is made again
                result = read_scan(folder) if isinstance(job.options, ScanOptions) else read_result(folder)
                return Outcome(job.name, "skipped", str(folder), result.warnings)
        made: Any
        if isinstance(job.options, ScanOptions):
            from .scan.pipeline import run as scan

            made = scan(job.paths, job.options, report)
        else:
            from .pipeline import run

            made = run(job.paths, job.options, report)
        folder = publish(made.write, out, job.name, job.paths, taken, stamp)
        return Outcome(job.name, "done", str(folder), made.result.warnings)
    except DeLightError as error:
        return Outcome(job.name, "failed", error=str(error))
    except (RuntimeError, ValueError, IndexError, MemoryError) as error:  # one odd picture must not end a night's batch
        return Outcome(job.name, "failed", error=f"{job.paths[0]}: the engine failed ({type(error).__name__}: {error})")


def _states(job: Job) -> Iterator[str]:
    """The size and time of every file that a job reads."""
    named: list[FilePath] = list(job.paths)
    for name in ("mask", "normals", "light", "lights", "materials"):
        value = getattr(job.options, name, None) or []
        named += [value] if isinstance(value, str | PathLike) else value
    for path in map(Path, named):
        files = [path, *path.glob("*"), *path.glob("chrome/*")]
        if path.suffix == ".txt":  # DiLiGenT's come in threes
            files += path.parent.glob("*.txt")
        yield from (
            f"{file.name} {file.stat().st_size} {file.stat().st_mtime_ns}" for file in sorted(files) if file.is_file()
        )


def _reference_exposure(jobs: list[Job]) -> float | None:
    """The middle exposure of the first set-up that has any, whichever shard it falls in."""
    from .capture.formats import decode

    for job in jobs:
        with suppress(DeLightError):
            if job.paths and (exposure := decode(job.paths[len(job.paths) // 2]).exif.exposure):
                return exposure
    return None
