"""Running a method on each ball of a shoot, and deciding which balls belong to the result."""

import math
from dataclasses import replace
from pathlib import Path
from pkgutil import resolve_name

from ..capture.shoot import Shoot, Subject
from ..errors import DeLightError, naming
from ..materials import KNOWN_BALLS, Principled
from ..names import METHODS
from ..options import FilePath
from ..result import read_result
from ..shading.directions import mean
from .estimate import Estimate

_SAME_TINT = 1.6  # the largest ratio between two neutral balls' colours under one light


def known_material(name: FilePath) -> Principled:
    """A named ball fixes its colour and kind. Its finish, which differs from ball to ball, is still measured."""
    label = str(name).lower().replace("gray", "grey")
    if label in KNOWN_BALLS:
        return replace(KNOWN_BALLS[label], roughness=math.nan, specular_level=math.nan)
    if not Path(name).exists():
        raise DeLightError(f"the material {name} is not chrome, grey or an earlier result")
    return read_result(Path(name)).principled


def estimate_each(shoot: Shoot, known: list[Principled], method: str) -> list[Estimate]:
    """One estimate for each of the shoot's subjects, to which this adds the other half of a chrome and grey pair."""
    run = resolve_name(f"{__package__}.{METHODS[method]}")

    def estimate(subject: Subject, material: Principled | None = None) -> Estimate:
        with naming(subject.path):
            return run(subject.cutout, material)

    found = len(shoot.subjects) + len(shoot.bystanders)
    if len(known) > found:
        raise DeLightError(f"{len(known)} materials were given for {found} ball{'s' * (found > 1)}")
    chosen = max(len(known), len(shoot.subjects))
    everyone = shoot.subjects + shoot.bystanders
    shoot.subjects, shoot.bystanders = everyone[:chosen], everyone[chosen:]

    if shoot.searched and (chosen > 1 or shoot.bystanders):
        # The user cannot know the order in which balls were found, so their materials are matched by look.
        estimates = [estimate(subject) for subject in shoot.subjects]
        if chosen == 1 and _add_partner(shoot, estimates, [estimate(each) for each in _peers(shoot)]):
            shoot.assumptions.append("A chrome and a grey ball were found, and solved together.")
        for index, material in enumerate(known):
            best = min(range(index, len(estimates)), key=lambda at: abs(estimates[at].metallic - material.metallic))
            shoot.subjects.insert(index, shoot.subjects.pop(best))
            estimates.pop(best)
            estimates.insert(index, estimate(shoot.subjects[index], material))
    else:
        estimates = [estimate(subject, *known[index : index + 1]) for index, subject in enumerate(shoot.subjects)]

    if shoot.bystanders:
        circles = "; ".join("{:.0f} {:.0f} {:.0f}".format(*subject.circle) for subject in shoot.bystanders)
        shoot.assumptions.append(f"The clearest ball was taken. For another, give --circle: {circles}.")
    return estimates


def _peers(shoot: Shoot) -> list[Subject]:
    """The leading bystanders that are about the subject's size."""
    radius = shoot.subjects[0].circle[2]
    shoot.bystanders.sort(key=lambda subject: not 0.6 < subject.circle[2] / radius < 1.6)
    return [subject for subject in shoot.bystanders[:2] if 0.6 < subject.circle[2] / radius < 1.6]


def _add_partner(shoot: Shoot, estimates: list[Estimate], peers: list[Estimate]) -> bool:
    """Take in the peer that makes a chrome and grey pair with the one subject, if any does. The chrome goes first."""
    for index, peer in enumerate(peers):
        chrome, grey = sorted((estimates[0], peer), key=lambda each: each.roughness)
        tint = mean(grey.probe.radiance * grey.probe.weight) / mean(chrome.probe.radiance * chrome.probe.weight)
        if (
            chrome.principled.reference() == "chrome"
            and grey.roughness >= 0.26
            and tint.max() < _SAME_TINT * tint.min()
        ):
            shoot.subjects.insert(int(peer is grey), shoot.bystanders.pop(index))
            estimates.insert(int(peer is grey), peer)
            return True
    return False
