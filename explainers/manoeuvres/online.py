"""Recognition as the samples arrive: filter, report at a threshold, reset."""

from collections import deque

import numpy as np
from numpy.typing import ArrayLike

from explainers.errors import ExplainError
from explainers.manoeuvres.evidence import measure_motion
from explainers.manoeuvres.expert import expert_model
from explainers.manoeuvres.inference import ending_odds, filter_forward
from explainers.manoeuvres.model import Model
from explainers.manoeuvres.offline import Recognition
from explainers.tracks.track import MAX_MAGNITUDE, MIN_STEP_S, Track

DEFAULT_THRESHOLD = 0.9

_WINDOW_S = 40.0  # of past samples, from which noise, wobble and trends are measured
_WINDOW_SAMPLES = (12, 1024)  # at least, and at most
_SHORTEST_UPDATE_S = 0.09
_WARM_UP_S = 1.0  # before this, noise cannot be told from motion


class OnlineRecogniser:
    """Reports a manoeuvre once its probability passes `threshold`, until another one does.

    A figure is reported only in its last phase, as until then it could be something plainer. Each
    report resets the belief to the prior, except for its share in figures that are under way:
    otherwise no loop could outlive the report of its first half.
    """

    def __init__(
        self,
        *,
        flat: bool = False,
        threshold: float = DEFAULT_THRESHOLD,
        model: Model | None = None,
    ) -> None:
        if not 0 < threshold < 1:
            raise ExplainError(f"The threshold must lie between 0 and 1, not {threshold}.")
        self.flat = flat
        self.threshold = threshold
        self.model = model or expert_model(flat=flat)
        self._ending_odds = ending_odds(self.model)
        self.reset()

    def reset(self) -> None:
        """Forgets the track, ready for another."""
        self.manoeuvre: str | None = None
        self._predicted = self.model.tables["phase"]
        self.probabilities = self._predicted @ self.model.membership  # of each of model.labels
        self._times_s: deque[float] = deque(maxlen=_WINDOW_SAMPLES[1])
        self._positions_m: deque[np.ndarray] = deque(maxlen=_WINDOW_SAMPLES[1])
        self._updated_s = self._filtered_s = -np.inf
        self._next_slice = 0.5  # how far beyond `_filtered_s` it lies

    def update(self, time_s: float, position_m: ArrayLike) -> str | None:
        """Takes the next sample (east, north, up). Returns None until the first report."""
        self._remember(time_s, np.array(position_m, dtype=float))
        warm = len(self._times_s) > 2 and time_s - self._times_s[0] >= _WARM_UP_S
        if warm and time_s - self._updated_s >= _SHORTEST_UPDATE_S:
            self._updated_s = time_s
            for likelihood in self._new_slices():
                self._filter(likelihood)
        return self.manoeuvre

    def _remember(self, time_s: float, position_m: np.ndarray) -> None:
        if position_m.shape != (3,) or not (np.abs([time_s, *position_m]) < MAX_MAGNITUDE).all():
            raise ExplainError(
                f"A sample is a finite time and (east, north, up), not {time_s} and {position_m}."
            )
        if self._times_s and time_s - self._times_s[-1] < MIN_STEP_S:
            raise ExplainError(
                f"Times must increase, but {time_s} s follows {self._times_s[-1]} s. "
                "Call reset() before a new track."
            )
        self._times_s.append(float(time_s))
        self._positions_m.append(position_m)
        while len(self._times_s) > _WINDOW_SAMPLES[0] and time_s - self._times_s[0] > _WINDOW_S:
            self._times_s.popleft()
            self._positions_m.popleft()

    def _new_slices(self) -> np.ndarray:
        """The likelihoods (slices, phases) of the slices that are new since the last call."""
        times_s, positions_m = np.array(self._times_s), np.array(self._positions_m)
        motion = measure_motion(times_s, positions_m, flat=self.flat, ongoing=True)
        # The newest velocities rest on few samples, so they wait for the next call.
        settled_s = max(motion.time_s[-1] - motion.smoothing_s, self._filtered_s)
        start, end = motion.progress_at(np.array([self._filtered_s, settled_s]))
        slices = np.arange(start + self._next_slice, end)
        self._next_slice += len(slices) - (end - start)
        self._filtered_s = settled_s
        return self.model.likelihood(motion.evidence_at(slices))

    def _filter(self, belief: np.ndarray) -> None:
        model = self.model
        filter_forward(self._predicted, model.transition, belief[None])
        odds = (belief * self._ending_odds) @ model.membership
        self.probabilities = odds / odds.sum()
        leader = model.labels[self.probabilities.argmax()]
        if leader == self.manoeuvre or self.probabilities.max() < self.threshold:
            self._predicted = belief @ model.transition
            return
        self.manoeuvre = leader
        under_way = np.where(model.can_end, 0.0, belief)
        restarted = belief[model.can_end].sum() * model.tables["phase"]
        self._predicted = under_way @ model.transition + restarted


def recognise_online(track: Track, recogniser: OnlineRecogniser) -> Recognition:
    """Replays a track. Samples before the first report get the label `undecided`."""
    recogniser.reset()
    labels = (*recogniser.model.labels, "undecided")
    posteriors = np.zeros((len(track.time_s), len(labels)))
    frames = np.empty(len(track.time_s), dtype=int)
    for sample, (time_s, position_m) in enumerate(zip(track.time_s, track.position_m, strict=True)):
        frames[sample] = labels.index(recogniser.update(time_s, position_m) or "undecided")
        posteriors[sample, :-1] = recogniser.probabilities
    return Recognition.from_frames(track, labels, posteriors, frames)
