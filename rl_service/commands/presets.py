from typing import Annotated

import typer


def presets(name: Annotated[str | None, typer.Argument(metavar="[NAME]")] = None) -> None:
    """List the presets, or print one as YAML to start from."""
    from rl_service.config import preset_names, preset_text

    if name:
        print(preset_text(name), end="")
        return
    width = max(map(len, preset_names()))
    for each in preset_names():
        print(f"{each:{width}}  {preset_text(each).splitlines()[0].removeprefix('# ')}")
