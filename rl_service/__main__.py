"""`rl-service` and `python -m rl_service`."""

from rl_service import packages


def main() -> None:
    packages.put_working_folder_last()
    packages.pin()
    from rl_service.cli import run

    run()


if __name__ == "__main__":
    main()
