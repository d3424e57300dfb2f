"""Exact inference over the chain of phases. Each step is rescaled, so no length underflows."""

import numpy as np
from numba import njit

from explainers.manoeuvres.evidence import Evidence
from explainers.manoeuvres.model import Model

# How likely a track is to stop halfway through a figure, against anywhere else. Without it, every
# last pull-up would pass for the start of a loop.
CUT_SHORT = 1e-12
_CHUNK = 8192  # slices


def ending_odds(model: Model) -> np.ndarray:
    """(phases,): the evidence that a track gives by stopping. A figure's last phase may be cut."""
    nearly_over = model.can_end | model.transition[:, model.can_end].any(axis=1)
    return np.where(nearly_over, 1.0, CUT_SHORT)


def posteriors(model: Model, evidence: Evidence, groups: np.ndarray) -> np.ndarray:
    """(slices, groups): given all the evidence and the ending, the odds of each group of phases.

    `groups` is (phases, groups), such as `model.membership`. A long track is filtered twice, in
    chunks, so that only one chunk's beliefs are in memory at a time.
    """
    slices = len(evidence.slope)
    chunks = [slice(start, start + _CHUNK) for start in range(0, slices, _CHUNK)]

    def filtered(chunk: slice, prior: np.ndarray) -> np.ndarray:
        belief = model.likelihood(Evidence(*(classes[chunk] for classes in evidence)))
        if chunk.stop >= slices:
            belief[-1] *= ending_odds(model)
        filter_forward(prior, model.transition, belief)
        return belief

    priors = [model.tables["phase"]]
    for chunk in chunks[:-1]:
        priors.append(filtered(chunk, priors[-1])[-1] @ model.transition)
    result = np.empty((slices, groups.shape[1]))
    following = np.empty((0, len(groups)))  # the posterior just after the chunk
    for chunk, prior in zip(reversed(chunks), reversed(priors), strict=True):
        belief = np.concatenate([filtered(chunk, prior), following])
        _smooth_backward(model.transition, model.transition.T.copy(), belief)
        result[chunk] = belief[:_CHUNK] @ groups
        following = belief[:1]
    return result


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
def _smooth_backward(transition: np.ndarray, transposed: np.ndarray, rows: np.ndarray) -> None:
    """Turns filtered beliefs (slices, phases) into posteriors in place; the last row is one."""
    phases = len(transition)
    surprise, support = np.empty(phases), np.empty(phases)
    for step in range(len(rows) - 2, -1, -1):
        _predict(rows[step], transition, surprise)
        for phase in range(phases):
            surprise[phase] = rows[step + 1, phase] / max(surprise[phase], 1e-300)
        _predict(surprise, transposed, support)
        for phase in range(phases):
            rows[step, phase] *= support[phase]


@njit(cache=True)
def _predict(belief: np.ndarray, transition: np.ndarray, predicted: np.ndarray) -> None:
    for following in range(len(belief)):
        predicted[following] = 0.0
    for phase in range(len(belief)):
        weight = belief[phase]
        for following in range(len(belief)):
            predicted[following] += weight * transition[phase, following]
