"""`rl-service` and `python -m rl_service`."""

import contextlib
import os
import sys

from rl_service import packages


def main() -> None:
    # `python -m` puts the working folder first, where a user's `yaml.py` or `envs/` would win.
    with contextlib.suppress(ValueError):
        sys.path.append(sys.path.pop(sys.path.index(os.getcwd())))  # noqa: PTH109
    packages.pin()
    from rl_service.cli import run

    run()


if __name__ == "__main__":
    main()
