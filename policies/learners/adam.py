"""torch's fused Adam, without the bookkeeping that takes most of a small network's step."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor, nn


class Adam(torch.optim.Adam):
    """Its rate and averages are changed in place, because recorded updates point at them."""

    def __init__(self, parameters: Iterable[nn.Parameter], rate: float) -> None:
        super().__init__(parameters, rate, fused=True)
        group = self.param_groups[0]
        group["lr"] = group["params"][0].new_tensor(rate)
        for parameter in group["params"]:
            self.state[parameter] = {
                "step": parameter.new_zeros(()),
                "exp_avg": torch.zeros_like(parameter),
                "exp_avg_sq": torch.zeros_like(parameter),
            }

    def set_rate(self, rate: float) -> None:
        self.param_groups[0]["lr"].fill_(rate)

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        for index, parameter in enumerate(self.param_groups[0]["params"]):
            for name, slot in self.state[parameter].items():
                slot.copy_(state_dict["state"][index][name])

    @torch.no_grad()
    def step_with(self, gradients: list[Tensor]) -> None:
        group = self.param_groups[0]
        slots = [self.state[parameter] for parameter in group["params"]]
        steps = [each["step"] for each in slots]
        torch._foreach_add_(steps, 1)
        torch._fused_adam_(
            group["params"],
            gradients,
            [each["exp_avg"] for each in slots],
            [each["exp_avg_sq"] for each in slots],
            [],
            steps,
            lr=group["lr"],
            beta1=group["betas"][0],
            beta2=group["betas"][1],
            eps=group["eps"],
            weight_decay=0.0,
            amsgrad=False,
            maximize=False,
        )
