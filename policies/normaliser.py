"""Running means and spreads of observations and rewards."""

from __future__ import annotations

import torch
from torch import Tensor, nn

from policies.shapes import Inputs

_CLIP = 10.0
EVERY_VIEW = slice(None)


class Normaliser(nn.Module):
    """Standardises (batch, views, size) values. Images, already in 0..1, pass unchanged."""

    count: Tensor
    mean: Tensor
    variance: Tensor
    shift: Tensor
    scale: Tensor
    tracked: Tensor

    def __init__(self, views: int, inputs: Inputs, *, enabled: bool = True) -> None:
        super().__init__()
        self.enabled = enabled
        for name in ("count", "mean", "variance"):
            self.register_buffer(name, torch.zeros(views, inputs.size, dtype=torch.float64))
        self.register_buffer("shift", torch.zeros(views, inputs.size))
        self.register_buffer("scale", torch.ones(views, inputs.size))
        self.register_buffer("tracked", torch.ones(inputs.size, dtype=torch.bool), persistent=False)
        for image in inputs.images:
            self.tracked[image.offset : image.end] = False

    def forward(self, values: Tensor, views: slice = EVERY_VIEW) -> Tensor:
        if not self.enabled:
            return values
        return ((values - self.shift[views]) * self.scale[views]).clamp(-_CLIP, _CLIP)

    def observe(self, values: Tensor, present: Tensor) -> None:
        """Merge in the (batch, views, size) values where (batch, views) `present` holds."""
        if not self.enabled:
            return
        values, weights = values[..., self.tracked].double(), present[..., None].double()
        added = weights.sum(0)
        mean = (values * weights).sum(0) / added.clamp(min=1)
        squares = ((values - mean).square() * weights).sum(0)

        place = (slice(None), self.tracked)
        before, gap = self.count[place], mean - self.mean[place]
        total = (before + added).clamp(min=1)
        squares += self.variance[place] * before + gap.square() * before * added / total
        self.count[place] = before + added
        self.mean[place] += gap * added / total
        self.variance[place] = squares / total

        spread = self.variance.sqrt()
        # A number that has not varied yet keeps its own scale, so its first change is no shock.
        varies = spread > 1e-7 * self.mean.abs() + 1e-12
        self.shift.copy_(self.mean)
        self.scale.copy_(torch.where(varies, 1 / spread, 1.0))
