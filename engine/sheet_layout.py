"""Where things are on a decomposition's sheet, for what draws it and what cuts previews out of it."""

TILE, GAP, LINE = 224, 12, 20
WIDTH = 5 * (TILE + GAP) + GAP
ROW = TILE + LINE + GAP
MAP_HEIGHT = (WIDTH - 2 * GAP) // 2

Box = tuple[int, int, int, int]  # left, top, right, bottom


def tile_box(column: int) -> Box:
    """Of the first ball's row: its probe, its re-render, their difference, then the chrome and the grey ball."""
    left = GAP + column * (TILE + GAP)
    return left, GAP + LINE, left + TILE, GAP + LINE + TILE


def map_box(balls: int) -> Box:
    top = GAP + balls * ROW + LINE
    return GAP, top, WIDTH - GAP, top + MAP_HEIGHT
