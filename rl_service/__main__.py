"""`rl-service` and `python -m rl_service`."""

import atexit
import gc

from rl_service import packages


def main() -> None:
    # torch, Ray and MLflow import millions of objects, which the collector would walk again and
    # again, and once more at exit.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    packages.put_working_folder_last()
    packages.pin()
    from rl_service.cli import run

    run()


if __name__ == "__main__":
    main()
