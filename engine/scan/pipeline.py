"""The one path from a folder of pictures to a scan, and a scan's result folder."""

import tempfile
from dataclasses import dataclass
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from PIL import Image

from ..errors import naming
from ..exr import write_exr
from ..folders import RESULT, SHEET
from ..names import SCAN_METHODS
from ..options import Report, ScanOptions
from ..png import write_codes
from ..result import triple
from .height import integrate
from .methods import Method
from .result import Light, ScanResult
from .session import read_session
from .sheet import draw_sheet
from .surface import solve_maps


@dataclass(frozen=True)
class Scan:
    """The maps are (H, W, 3) or (H, W), and 0 outside the mask."""

    result: ScanResult
    normal: NDArray[np.float32]
    albedo: NDArray[np.float16]
    roughness: NDArray[np.float16]
    metallic: NDArray[np.float16]
    height: NDArray[np.float32]  # above the lowest point, in widths of the picture
    mask: NDArray[np.bool_]
    sheet: Image.Image
    folder: Path | None = None  # where it was saved, if it was

    def write(self, folder: Path) -> None:
        for name in ("normal", "albedo", "roughness", "metallic", "height"):
            pixels: NDArray[Any] = getattr(self, name)
            write_exr(folder / f"{name}.exr", pixels if pixels.ndim == 3 else pixels[..., None])
        codes = np.empty(self.normal.shape, np.uint16)
        for axis, sign in enumerate((1, -1 if self.result.normal_png == "directx" else 1, 1)):
            codes[..., axis] = (
                np.where(self.mask, self.normal[..., axis], np.float32(axis == 2)) * (sign * 32767.5) + 32768
            )
        write_codes(folder / "normal.png", codes)
        write_codes(folder / "mask.png", self.mask * np.uint8(255))
        lines = ["{} {:.6f} {:.6f} {:.6f}".format(light.file, *light.direction) for light in self.result.lights]
        (folder / "lights.lp").write_text("\n".join([str(len(lines)), *lines, ""]), "utf-8", "replace")
        write_codes(folder / SHEET, np.asarray(self.sheet))
        (folder / RESULT).write_text(self.result.to_json(), "utf-8")


@torch.no_grad()
def run(paths: list[Path], options: ScanOptions, report: Report, method: Method | None = None) -> Scan:
    """`paths` is the one folder. A benchmark may bring its own `method`."""
    method = method or resolve_name(f"{__package__}.{SCAN_METHODS[options.method]}")
    # Windows cannot remove a file that an error's traceback still has mapped, and the error is what matters.
    with tempfile.TemporaryDirectory(prefix="delight-", ignore_cleanup_errors=True) as scratch, naming(paths[0]):
        session = read_session(paths[0], options, method, Path(scratch), lambda share: report(0.15 * share, "Reading"))
        maps = solve_maps(
            session, method, options.grey_card, lambda share: report(0.2 + 0.65 * share, "Solving normals")
        )
        report(0.85, "Integrating heights")
        mask, height = torch.from_numpy(session.mask), integrate(maps.normal)
        height = height.sub_(height.masked_fill(~mask, torch.inf).min()).mul_(mask).div_(session.stack.width)
        lights = zip(session.stack.paths, session.directions.T, (session.intensities.T / maps.gain), strict=True)
        result = ScanResult(
            method=options.method,
            size=(session.stack.width, session.stack.height),
            lights=[Light(path.name, triple(towards), triple(intensity)) for path, towards, intensity in lights],
            left_out=session.left_out,
            normal_png="directx" if options.directx else "opengl",
            fit_error=round(session.fit_error, 4),
            assumptions=session.assumptions,
            warnings=session.warnings,
        )
        sheet = draw_sheet(result, session, maps, height)
    normal, albedo = (part.permute(1, 2, 0).numpy() for part in (maps.normal, maps.albedo))
    return Scan(
        result, normal, albedo, maps.roughness[0].numpy(), maps.metallic[0].numpy(), height.numpy(), session.mask, sheet
    )
