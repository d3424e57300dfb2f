"""Recognition with the whole track in hand."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from explainers.manoeuvres import inference
from explainers.manoeuvres.evidence import measure_motion
from explainers.manoeuvres.expert import expert_model
from explainers.manoeuvres.model import Model
from explainers.tracks import Segment, Track


@dataclass(frozen=True, eq=False)
class Recognition:
    labels: tuple[str, ...]
    posteriors: np.ndarray  # (samples, labels)
    frames: np.ndarray  # (samples,), indices into labels
    segments: list[Segment]

    @property
    def frame_labels(self) -> np.ndarray:
        """(samples,): the name of each sample's manoeuvre."""
        return np.array(self.labels)[self.frames]

    @classmethod
    def from_frames(
        cls, track: Track, labels: tuple[str, ...], posteriors: np.ndarray, frames: np.ndarray
    ) -> "Recognition":
        bounds = [0, *(np.flatnonzero(np.diff(frames)) + 1).tolist(), len(frames)]
        segments = [
            Segment(
                start=start,
                end=end,
                start_s=float(track.time_s[start]),
                end_s=float(track.time_s[min(end, len(frames) - 1)]),
                manoeuvre=labels[frames[start]],
                confidence=float(posteriors[start:end, frames[start]].mean()),
            )
            for start, end in pairwise(bounds)
        ]
        return cls(labels, posteriors, frames, segments)


def recognise(track: Track, *, flat: bool = False, model: Model | None = None) -> Recognition:
    """Gives each sample its most probable manoeuvre.

    With `flat`, height is ignored and the default model has turn and speed classes.
    """
    model = model or expert_model(flat=flat)
    motion = measure_motion(track.time_s, track.position_m, flat=flat)
    evidence, slice_of_sample = motion.slices(track.time_s)
    posteriors = inference.posteriors(model, evidence, model.membership)[slice_of_sample]
    return Recognition.from_frames(track, model.labels, posteriors, posteriors.argmax(axis=1))
