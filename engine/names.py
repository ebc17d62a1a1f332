"""Names and constants that the command line and the add-on read without loading PyTorch."""

VERSION = "0.1.0"

# Each names a function in `decompose`, from a cutout and an optional known material to an estimate.
METHODS = {
    "default": "default:estimate",
    "indep": "published.methods:indep",
    "indep-ldr": "published.methods:indep_ldr",
    "joint": "published.methods:joint",
    "greedy": "published.methods:greedy",
}
# Each names a `Method` in `scan`.
SCAN_METHODS = {
    "default": "methods:default",
    "l2": "methods:l2",
    "ps-fcn-n": "methods:ps_fcn_n",
    "lcnet": "methods:lcnet_ps_fcn",
}
FULL_FRAME_DIAGONAL = (36**2 + 24**2) ** 0.5  # millimetres, by which a 35 mm equivalent is defined
DEVICES = ("cpu", "cuda", "mps")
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
