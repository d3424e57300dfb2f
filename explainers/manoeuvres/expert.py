"""The tables that ship with the package, built from the descriptions of the manoeuvres."""

from functools import cache

import numpy as np

from explainers.manoeuvres.classes import FAMILIES, HEIGHT_CLASSES, SPEED_TRENDS
from explainers.manoeuvres.model import PHASE_SEPARATOR, Model
from explainers.manoeuvres.phases import FLAT, FLIGHT, SWITCH, Manoeuvre

_LATE_START = 0.1


@cache
def expert_model(*, flat: bool = False) -> Model:
    """The ten manoeuvres and `other`, or with `flat` the turn and speed classes."""
    manoeuvres = FLAT if flat else FLIGHT
    names = [
        f"{label}{PHASE_SEPARATOR}{part}" for label in manoeuvres for part in manoeuvres[label]
    ]
    phases = [phase for parts in manoeuvres.values() for phase in parts.values()]
    prior = np.array([phase.start for phase in phases], dtype=float)
    prior /= prior.sum()
    transition = _transition(manoeuvres, prior)
    height_class = _certain([phase.height_class for phase in phases], list(HEIGHT_CLASSES))
    speeds = [phase.speed or HEIGHT_CLASSES[phase.height_class].speed for phase in phases]
    tables = {
        "phase": _first_slice(prior, transition, np.array([phase.gate for phase in phases])),
        "speed_change": np.array([SPEED_TRENDS[speed] for speed in speeds]),
        "family": _certain([phase.family for phase in phases], list(FAMILIES)),
        "heading_change": np.array([family.heading_change for family in FAMILIES.values()]),
        "flip": np.array([[1 - family.flip, family.flip] for family in FAMILIES.values()]),
        "height_class": np.repeat(height_class[:, None], len(FAMILIES), axis=1),
        "slope": np.array([each.slope for each in HEIGHT_CLASSES.values()]),
        "pitch_change": np.array([each.pitch_change for each in HEIGHT_CLASSES.values()]),
    }
    states = {
        "phase": tuple(names),
        "family": tuple(FAMILIES),
        "height_class": tuple(HEIGHT_CLASSES),
    }
    return Model(states, tables, transition)


def _first_slice(prior: np.ndarray, transition: np.ndarray, gates: np.ndarray) -> np.ndarray:
    """A track may begin just inside a manoeuvre, with its entry gate already behind it."""
    passed = _LATE_START * prior * gates
    return prior - passed + passed @ transition


def _certain(chosen: list[str], states: list[str]) -> np.ndarray:
    return np.equal.outer(chosen, states).astype(float)


def _transition(manoeuvres: dict[str, Manoeuvre], prior: np.ndarray) -> np.ndarray:
    keys = [(label, part) for label in manoeuvres for part in manoeuvres[label]]
    transition = np.zeros((len(keys), len(keys)))
    for place, (label, part) in enumerate(keys):
        phase, row = manoeuvres[label][part], transition[place]
        if phase.can_end:
            row += SWITCH * prior
        for following, chance in phase.then.items():
            row[keys.index((label, following))] += chance
        if not phase.gate:
            row[place] += 1 - row.sum()
    return transition / transition.sum(axis=1, keepdims=True)
