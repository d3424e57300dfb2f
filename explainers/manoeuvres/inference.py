"""Exact inference over the chain of phases. Each step is rescaled, so no length underflows."""

import numpy as np
from numba import njit

from explainers.manoeuvres.evidence import Evidence
from explainers.manoeuvres.model import Model

# How likely a track is to stop halfway through a figure, against anywhere else. Without it, every
# last pull-up would pass for the start of a loop.
CUT_SHORT = 1e-12


def ending_odds(model: Model) -> np.ndarray:
    """(phases,): the evidence that a track gives by stopping. A figure's last phase may be cut."""
    nearly_over = model.can_end | model.transition[:, model.can_end].any(axis=1)
    return np.where(nearly_over, 1.0, CUT_SHORT)


def phase_posteriors(model: Model, evidence: Evidence) -> np.ndarray:
    """(slices, phases): each slice's phase given all the evidence, and that the track ends."""
    belief = model.likelihood(evidence)
    belief[-1] *= ending_odds(model)
    filter_forward(model.tables["phase"], model.transition, belief)
    _smooth_backward(model.transition, belief)
    return belief


@njit(cache=True)
def filter_forward(prior: np.ndarray, transition: np.ndarray, rows: np.ndarray) -> None:
    """Turns likelihoods (slices, phases) into beliefs given the slices so far, in place."""
    predicted = prior.copy()
    for row in rows:
        total = 0.0
        for phase in range(len(row)):
            row[phase] *= predicted[phase]
            total += row[phase]
        for phase in range(len(row)):
            # Evidence that a user's tables rule out altogether is passed over.
            row[phase] = row[phase] / total if total > 0 else predicted[phase]
        _predict(row, transition, predicted)


@njit(cache=True)
def _smooth_backward(transition: np.ndarray, rows: np.ndarray) -> None:
    """Turns filtered beliefs (slices, phases) into posteriors given all slices, in place."""
    phases = len(transition)
    surprise = np.empty(phases)
    for step in range(len(rows) - 2, -1, -1):
        _predict(rows[step], transition, surprise)
        for phase in range(phases):
            surprise[phase] = rows[step + 1, phase] / max(surprise[phase], 1e-300)
        for phase in range(phases):
            support = 0.0
            for following in range(phases):
                support += transition[phase, following] * surprise[following]
            rows[step, phase] *= support


@njit(cache=True)
def _predict(belief: np.ndarray, transition: np.ndarray, predicted: np.ndarray) -> None:
    for following in range(len(belief)):
        predicted[following] = 0.0
    for phase in range(len(belief)):
        for following in range(len(belief)):
            predicted[following] += belief[phase] * transition[phase, following]
