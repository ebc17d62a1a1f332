"""Names that options take. The command line and the add-on read them without loading PyTorch."""

# Each is a module of `decompose` with an `estimate` function.
METHODS = ("default",)
SHADERS = ("principled", "phong")
COLOR_SPACES = (
    "srgb",
    "linear",
    "display-p3",
    "adobe-rgb",
    "gamma-2.2",
    "linear-p3",
    "linear-rec2020",
    "acescg",
    "aces2065-1",
)
