from typing import Annotated

import typer


def sync(
    folder: Annotated[str, typer.Argument(help="A run, or a folder of explanations.")],
) -> None:
    """Send MLflow the records that an outage held back."""
    from rl_service.storage import Folder
    from rl_service.tracking import deliver_backlog

    count = deliver_backlog(Folder(folder))
    print(f"Sent {count:,} records." if count else f"Nothing is waiting in {Folder(folder)}.")
