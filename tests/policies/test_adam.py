import copy

import torch

from policies.learners.adam import Adam


def test_it_takes_the_steps_of_torchs_adam():
    torch.manual_seed(0)
    ours = torch.nn.Linear(3, 2)
    theirs = copy.deepcopy(ours)
    fast, usual = Adam(ours.parameters(), 0.1), torch.optim.Adam(theirs.parameters(), 0.1)
    for _ in range(5):
        theirs(torch.randn(4, 3)).square().sum().backward()
        fast.step_with([parameter.grad for parameter in theirs.parameters()])
        usual.step()
        usual.zero_grad()
    torch.testing.assert_close(ours.state_dict(), theirs.state_dict())
