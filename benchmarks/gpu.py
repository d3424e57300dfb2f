"""MATD3 updates a second on a GPU, in turn with a plain loop over the agents.

python benchmarks/gpu.py
"""

from dataclasses import replace
from statistics import median

import torch
from learner import Options, filled_trainer, updates_a_second
from plain_matd3 import PlainTrainer

ROUNDS, SECONDS = 3, 0.5
SIZES = [(3, 64, 256), (3, 256, 1024), (3, 512, 4096), (3, 1024, 16384), (30, 256, 1024)]


def main() -> None:
    torch.set_num_threads(1)
    print(f"{torch.cuda.get_device_name()}, torch {torch.__version__}\n")
    print("| agents | hidden | batch | plain loop | float32 | ratio | bfloat16 | ratio |")
    print("|--:" * 8 + "|")
    for agents, hidden, batch in SIZES:
        options = Options(agents=agents, hidden=hidden, batch=batch, device="cuda")
        trainers = [PlainTrainer(options)]
        trainers += [filled_trainer(replace(options, precision=p)) for p in ("fp32", "bf16")]
        rounds = [[updates_a_second(each, SECONDS) for each in trainers] for _ in range(ROUNDS)]
        plain, *ours = zip(*rounds, strict=True)
        cells = [agents, hidden, batch, f"{median(plain):,.0f}"]
        for rates in ours:
            ratio = median(own / other for own, other in zip(rates, plain, strict=True))
            cells += [f"{median(rates):,.0f}", f"{ratio:.1f}"]
        print(f"| {' | '.join(map(str, cells))} |", flush=True)


if __name__ == "__main__":
    main()
