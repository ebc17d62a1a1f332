"""A capture's pictures, decoded once into a scratch folder so that any box of all of them is quick to read."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import torch
import torch.nn.functional as F
from numpy.typing import NDArray
from torch import Tensor

from ..capture.color import named_space
from ..capture.photo import Box, Photo, quick_step, read_photo, stride_for
from ..errors import DeLightError, naming

FEWEST, MOST = 3, 1000


@dataclass(frozen=True)
class View:
    """The same box of each picture."""

    values: Tensor  # (3, L, H, W)
    clipped: Tensor  # (L, H, W), 0 to 1
    mask: Tensor  # (H, W), 0 to 1

    @property
    def whole(self) -> Tensor:
        """The cells that lie wholly on the object."""
        return self.mask >= self.mask.max() - 0.01


@dataclass(frozen=True)
class Stack:
    frames: list[tuple[Photo, Path]]  # each photo with one pixel of its own, and the file that holds them all
    width: int
    height: int
    opaque: NDArray[np.bool_] | None  # the first picture's alpha, if it has any

    @property
    def paths(self) -> list[Path]:
        return [photo.path for photo, _ in self.frames]

    @property
    def whole(self) -> Box:
        return Box(0, 0, self.width, self.height)

    def only(self, indices: list[int]) -> "Stack":
        return replace(self, frames=[self.frames[index] for index in indices])

    def read_as(self, space: str) -> "Stack":
        """With this colour space for the pictures that name none."""
        frames = [
            (each if each.tagged else replace(each, space=named_space(space)), file) for each, file in self.frames
        ]
        return replace(self, frames=frames)

    def photos(self) -> Iterator[Photo]:
        """Each is mapped only while it is in use, so that its pages do not stay in memory."""
        return (replace(photo, codes=np.load(file, mmap_mode="r")) for photo, file in self.frames)

    def view(self, box: Box, mask: NDArray[np.bool_], step: int = 1) -> View:
        """A box at 1 / step of its size, from a few pixels of each cell."""
        stride = stride_for(step)

        def pooled(layer: Tensor) -> Tensor:
            return (layer.float() if step == 1 else F.avg_pool2d(layer.float(), step // stride, ceil_mode=True))[0]

        size = math.ceil(box.height / step), math.ceil(box.width / step)
        values, clipped = torch.empty(3, len(self.frames), *size), torch.empty(len(self.frames), *size)
        for index, photo in enumerate(self.photos()):
            region = photo.region(box, stride)
            values[:, index], clipped[index] = pooled(region.radiance), pooled(region.clipped.any(1, keepdim=True))[0]
        kept = mask[box.top : box.top + box.height : stride, box.left : box.left + box.width : stride]
        return View(values, clipped, pooled(torch.from_numpy(kept.copy())[None, None])[0])


def load_stack(paths: list[Path], color_space: str | None, scratch: Path, report: Callable[[float], None]) -> Stack:
    if not FEWEST <= len(paths) <= MOST:
        raise DeLightError(f"a scan takes {FEWEST} to {MOST} pictures, and the folder has {len(paths)}")
    scratch.mkdir()
    stack = Stack([], 0, 0, None)
    for index, path in enumerate(paths):
        report(index / len(paths))
        photo = read_photo(path, color_space, allow_black=True)  # a flash that failed spoils only its own frame
        if index == 0:
            opaque = None if photo.alpha is None else photo.alpha > photo.alpha.max() / 2
            stack = Stack([], photo.width, photo.height, opaque)
        if (photo.width, photo.height) != (stack.width, stack.height):
            sizes = f"{photo.width} x {photo.height} pixels, but {paths[0].name} is {stack.width} x {stack.height}"
            raise DeLightError(f"it is {sizes}: the pictures must be of one size", path)
        with naming(scratch):
            np.save(scratch / f"{index}.npy", photo.codes)
        stack.frames.append((replace(photo, codes=photo.codes[:1, :1].copy(), alpha=None), scratch / f"{index}.npy"))
    return stack


def bounds(mask: NDArray[np.bool_]) -> Box:
    rows, columns = np.flatnonzero(mask.any(1)), np.flatnonzero(mask.any(0))
    return Box(int(columns[0]), int(rows[0]), int(columns[-1] - columns[0]) + 1, int(rows[-1] - rows[0]) + 1)


def thumbnails(stack: Stack, mask: NDArray[np.bool_], cells: int) -> View:
    """The masked part, with at most about this many cells on it."""
    box = bounds(mask)
    area = max(np.count_nonzero(mask), box.width * box.height / 6)
    return stack.view(box, mask, quick_step(math.sqrt(area / cells)))


def squared(view: View, size: int) -> tuple[Tensor, Tensor]:
    """As the networks that find lights take it: pictures (L, 3, size, size), and their mask."""
    layers = torch.cat([(view.values * view.mask).transpose(0, 1).flatten(0, 1), view.mask[None]])[None]
    height, width = view.mask.shape
    # A border would give a flat sample an outline.
    side = min(height, width) if view.mask.mean() > 0.95 else round(1.08 * max(height, width))
    left, top = (side - width) // 2, (side - height) // 2
    layers = F.interpolate(F.pad(layers, (left, side - width - left, top, side - height - top)), size, mode="area")[0]
    mask = (layers[-1] > 0.5).float()
    return (layers[:-1] * mask / layers[-1].clamp(min=0.5)).unflatten(0, (-1, 3)), mask
