"""Fits the tables to labelled tracks by stochastic expectation-maximisation.

Labels name manoeuvres, not phases or classes. So each round draws those from the current model,
given the labels, and pgmpy estimates new tables from the completed slices.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from pgmpy.models import DiscreteBayesianNetwork
from pgmpy.parameter_estimator import DiscreteBayesianEstimator

from explainers.errors import ExplainError
from explainers.manoeuvres.evidence import Evidence, measure_motion
from explainers.manoeuvres.expert import expert_model
from explainers.manoeuvres.inference import filter_forward
from explainers.manoeuvres.model import PARENTS, Model
from explainers.manoeuvres.network import table_of
from explainers.tracks import LabelledTrack

_WRONG_LABEL = 1e-9  # not zero, so that no labelling is impossible
# Two priors weigh this many times more than the rest. Transitions: neighbouring slices share their
# evidence, so the filter must be slower to switch than the labels are. Speed in flight: it says
# more about the aircraft than about the manoeuvre.
_FIRM = 1000.0
_PARENTS = PARENTS | {"phase": ("previous_phase",)}


def fit_model(
    tracks: Sequence[LabelledTrack],
    *,
    flat: bool = False,
    prior_slices: float = 200.0,
    rounds: int = 3,
    seed: int = 0,
) -> Model:
    """Each row of the expert tables counts as `prior_slices` slices."""
    start = expert_model(flat=flat)
    if not any(any(labelled.labels) for labelled in tracks):
        raise ExplainError("Fitting needs at least one track with labels.")
    if prior_slices <= 0 or rounds < 1:
        raise ExplainError("prior_slices and rounds must be positive.")
    observed = [_observe(labelled, start, flat) for labelled in tracks]
    rng, model = np.random.default_rng(seed), start
    for _ in range(rounds):
        slices = pd.concat([_complete(model, *each, rng) for each in observed], ignore_index=True)
        model = _estimate(slices, start, prior_slices, flat)
    return model


def _observe(labelled: LabelledTrack, model: Model, flat: bool) -> tuple[Evidence, np.ndarray]:
    """Each slice's evidence, and how well (slices, phases) each phase agrees with its label."""
    track = labelled.track
    if unknown := set(labelled.labels) - {"", *model.labels}:
        raise ExplainError(
            f"Track {track.name!r} has the labels {sorted(map(str, unknown))[:5]}, but the model "
            f"knows only {', '.join(model.labels)}. Leave other samples' labels empty."
        )
    motion = measure_motion(track.time_s, track.position_m, flat=flat)
    evidence, _ = motion.slices(track.time_s)
    slice_s = np.interp(np.arange(len(evidence.slope)) + 0.5, motion.progress, motion.time_s)
    nearest = np.searchsorted((track.time_s[:-1] + track.time_s[1:]) / 2, slice_s)
    labels = labelled.labels[nearest, None]
    agrees = (labels == np.array(model.labels)) | (labels == "")
    return evidence, np.where(agrees, 1.0, _WRONG_LABEL) @ model.membership.T


def _complete(
    model: Model, evidence: Evidence, agreement: np.ndarray, rng: np.random.Generator
) -> pd.DataFrame:
    """One draw of the hidden nodes, beside the evidence, for every slice but the first."""
    tables = model.tables
    belief = model.likelihood(evidence) * agreement
    filter_forward(tables["phase"], model.transition, belief)
    phase = np.empty(len(belief), dtype=int)
    onward = np.ones(len(model.transition))
    for step in reversed(range(len(belief))):
        phase[step] = _draw(belief[step] * onward, rng)
        onward = model.transition[:, phase[step]]

    def seen(node: str) -> np.ndarray:
        return tables[node].T[getattr(evidence, node)]

    heights = tables["height_class"][phase] * (seen("slope") * seen("pitch_change"))[:, None]
    families = tables["family"][phase] * seen("heading_change") * seen("flip")
    family = _draw(families * heights.sum(axis=2), rng)
    height_class = _draw(heights[np.arange(len(phase)), family], rng)
    hidden = {"phase": phase, "family": family, "height_class": height_class}
    return pd.DataFrame(hidden | evidence._asdict()).iloc[1:].assign(previous_phase=phase[:-1])


def _draw(odds: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """An index along the last axis, in proportion to the odds."""
    running = np.cumsum(odds, axis=-1)
    return (running < (1 - rng.random((*odds.shape[:-1], 1))) * running[..., -1:]).sum(axis=-1)


def _estimate(slices: pd.DataFrame, start: Model, prior_slices: float, flat: bool) -> Model:
    priors = {**start.tables, "phase": start.transition * _FIRM}
    if not flat:
        priors["speed_change"] = priors["speed_change"] * _FIRM
    pseudo_counts = {}
    for node, prior in priors.items():
        # pgmpy wants the node's states as rows, and its parents in alphabetical order.
        by_name = prior.transpose([-1, *np.argsort(_PARENTS[node])])
        pseudo_counts[node] = prior_slices * by_name.reshape(len(by_name), -1)
    states = {node: list(range(len(counts))) for node, counts in pseudo_counts.items()}
    estimator = DiscreteBayesianEstimator(
        state_names=states | {"previous_phase": states["phase"]},
        prior_type="dirichlet",
        pseudo_counts=pseudo_counts,
    )
    edges = [(parent, node) for node, parents in _PARENTS.items() for parent in parents]
    cpds = estimator.fit(DiscreteBayesianNetwork(edges), slices).parameters_
    fitted = {
        cpd.variable: table_of(cpd, list(_PARENTS[cpd.variable]))
        for cpd in cpds
        if cpd.variable in _PARENTS
    }
    return Model(start.states, fitted | {"phase": start.tables["phase"]}, fitted["phase"])
