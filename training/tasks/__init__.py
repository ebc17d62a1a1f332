"""Every network that the trainer can train, by the name of its weights."""

from delight_engine.scan.published.ps_fcn import Variant

from . import default, published_scan, scan
from .published import Published
from .task import Task

TASKS: dict[str, Task] = {
    "default": default,
    "indep": Published(),
    "indep-ldr": Published(ldr=True),
    "joint": Published(joint=True),
    "scan-normals": scan.Normals(),
    "scan-lights": scan.Lights(),
    "ps-fcn": published_scan.Normals(Variant()),
    "ps-fcn-n": published_scan.Normals(Variant(normalised=True)),
    "ps-fcn-dagger": published_scan.Normals(Variant(), estimated_lights=True),
    "ups-fcn": published_scan.Normals(Variant(calibrated=False)),
    "ups-fcn-deep": published_scan.Normals(Variant(calibrated=False, deep=True)),
    "lcnet": published_scan.Lights("classes"),
    "lcnet-reg": published_scan.Lights("regressed"),
    "lcnet-reg-coupled": published_scan.Lights("coupled"),
}
