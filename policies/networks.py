"""Many networks held as one, so that a single batched product serves every agent and twin."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

from policies.shapes import Image, Inputs

NetworkFactory = Callable[[int, int, Sequence[int]], nn.Module]
"""A user's network: (inputs, outputs, hidden) -> a module from (batch, inputs) to outputs."""

_LAST_LAYER_GAIN = 0.1  # a new actor starts near its neutral action


class Stack(nn.Module):
    """`copies` networks for each of `agents`. Agents that share weights are told who they are."""

    identities: Tensor

    def __init__(
        self,
        inputs: Inputs,
        outputs: int,
        *,
        hidden: Sequence[int],
        agents: int,
        copies: int = 1,
        shared: bool = False,
        factory: NetworkFactory | None = None,
    ) -> None:
        super().__init__()
        self.agents, self.copies, self.shared = agents, copies, shared and agents > 1
        self.members_per_copy = 1 if self.shared else agents
        self.register_buffer("identities", torch.eye(agents)[:, None], persistent=False)
        if self.shared:
            inputs += Inputs(agents)
        members = copies * self.members_per_copy
        self.body: nn.Module = (
            Separate([factory(inputs.size, outputs, hidden) for _ in range(members)])
            if factory
            else StackedNetwork(members, inputs, [*hidden, outputs])
        )

    def forward(self, inputs: Tensor, copies: int | None = None) -> Tensor:
        """(1 or agents, batch, inputs) -> (copies, agents, batch, outputs)."""
        copies, batch = copies or self.copies, inputs.shape[1]
        if self.shared:
            both = [inputs.expand(self.agents, -1, -1), self.identities.expand(-1, batch, -1)]
            inputs = torch.cat(both, -1).flatten(0, 1)[None]
        elif inputs.shape[0] > 1 and copies > 1:
            inputs = inputs.repeat(copies, 1, 1)
        outputs = self.body(inputs.expand(copies * self.members_per_copy, -1, -1))
        return outputs.float().view(copies, self.agents, batch, outputs.shape[-1])

    def one_agent(self, agent: int, inputs: Tensor) -> Tensor:
        """(batch, inputs) -> (batch, outputs), through that agent's first copy alone."""
        if self.shared:
            inputs = torch.cat([inputs, self.identities[agent].expand(inputs.shape[0], -1)], -1)
        return self.body(inputs[None], 0 if self.shared else agent)[0]


class StackedNetwork(nn.Module):
    """Perceptrons, behind a convolutional encoder for each image in the input."""

    def __init__(self, members: int, inputs: Inputs, widths: Sequence[int]) -> None:
        super().__init__()
        self.encoders = [StackedEncoder(members, image) for image in inputs.images]
        for index, encoder in enumerate(self.encoders):
            self.add_module(f"encoder_{index}", encoder)
        size = inputs.size + sum(
            encoder.size - (encoder.image.end - encoder.image.offset) for encoder in self.encoders
        )
        self.layers = [StackedLinear(members, *sizes) for sizes in pairwise([size, *widths])]
        for index, layer in enumerate(self.layers):
            self.add_module(f"layer_{index}", layer)
        with torch.no_grad():
            self.layers[-1].weight.mul_(_LAST_LAYER_GAIN)
            self.layers[-1].bias.zero_()

    def forward(self, values: Tensor, first: int = 0) -> Tensor:
        """(members, batch, inputs), through that many members from the `first`."""
        if self.encoders:
            pieces, start = [], 0
            for encoder in self.encoders:
                pieces += [values[..., start : encoder.image.offset], encoder(values, first)]
                start = encoder.image.end
            values = torch.cat([*pieces, values[..., start:]], -1)
        # With the batch as the last axis, a CPU multiplies narrow layers several times faster.
        values = values.mT
        for layer in self.layers[:-1]:
            values = layer.forward(values, first, rectify=True)
        # Outputs stay in float32, as bfloat16 would round away the gap between close Q-values.
        with torch.autocast(values.device.type, enabled=False):
            return self.layers[-1].forward(values.float(), first).mT


class StackedLinear(nn.Module):
    def __init__(self, members: int, inputs: int, outputs: int) -> None:
        super().__init__()
        bound = inputs**-0.5
        self.weight = nn.Parameter(torch.empty(members, outputs, inputs).uniform_(-bound, bound))
        self.bias = nn.Parameter(torch.empty(members, outputs, 1).uniform_(-bound, bound))

    def forward(self, values: Tensor, first: int, *, rectify: bool = False) -> Tensor:
        """(members, inputs, batch) -> (members, outputs, batch)."""
        weight: Tensor = self.weight
        bias: Tensor = self.bias
        if values.shape[0] < weight.shape[0]:
            used = slice(first, first + values.shape[0])
            weight, bias = weight[used], bias[used]
        if values.stride(0) == 0 or len(values) == 1:  # one input for all, so one product does
            sums = torch.addmm(bias.flatten(0, 1), weight.flatten(0, 1), values[0])
        else:
            sums = torch.baddbmm(bias, weight, values)
        # Before the view, or autograd would copy the gradient several times.
        return (sums.relu_() if rectify else sums).view(*bias.shape[:2], -1)


class StackedEncoder(nn.Module):
    """Strided convolutions that shrink one image to at most 6 × 6, one group for each member."""

    def __init__(self, members: int, image: Image) -> None:
        super().__init__()
        self.members, self.image = members, image
        self.convolutions = nn.ModuleList()
        height, width, channels = image.shape
        while not self.convolutions or max(height, width) > 6:
            side = max(height, width)
            stride = 4 if side > 48 else 2 if side > 6 else 1
            kernel, filters = max(2 * stride - 1, 3), 32 if self.convolutions else 16
            self.convolutions.append(
                nn.Conv2d(
                    members * channels,
                    members * filters,
                    kernel,
                    stride,
                    kernel // 2,
                    groups=members,
                )
            )
            height, width, channels = -(-height // stride), -(-width // stride), filters
        self.size = height * width * channels

    def forward(self, values: Tensor, first: int) -> Tensor:
        members = values.shape[0]
        pictures = values[..., self.image.offset : self.image.end].unflatten(-1, self.image.shape)
        maps = pictures.permute(1, 0, 4, 2, 3).flatten(1, 2)
        for layer in self.convolutions:
            assert isinstance(layer, nn.Conv2d) and layer.bias is not None
            filters = layer.out_channels // self.members
            used = slice(first * filters, (first + members) * filters)
            maps = functional.conv2d(
                maps,
                layer.weight[used],
                layer.bias[used],
                layer.stride,
                layer.padding,
                groups=members,
            ).relu_()
        return maps.reshape(-1, members, self.size).transpose(0, 1)


class Separate(nn.ModuleList):
    """A user's networks, run one after another."""

    def forward(self, values: Tensor, first: int = 0) -> Tensor:
        return torch.stack(
            [self[first + index](each) for index, each in enumerate(values.unbind())]
        )
