"""Imported once by the fork server, so that each process that a test kills starts at once."""

import tempfile

import torch

from rl_service import train
from tests.rl_service.training.test_resume import CHAIN

torch.set_num_threads(1)  # a pool of threads would not survive the fork
with tempfile.TemporaryDirectory() as folder:
    train(CHAIN, folder, quiet=True)
