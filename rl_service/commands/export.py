from typing import Annotated

import typer

from rl_service.commands.options import Run, TrustCode, clean_output


def export(
    run: Run,
    out: Annotated[str, typer.Option(metavar="FILE.onnx", help="Where to write the model.")],
    trust_code: TrustCode = False,
) -> None:
    """Write a policy as ONNX, with normalisation and action scaling inside."""
    from rl_service.export import export_onnx
    from rl_service.policy import load_policy

    with clean_output():
        graph = export_onnx(load_policy(run, trust_code=trust_code), out)
    print(f"Wrote {out}")
    print(f"  inputs   {', '.join(each.name for each in graph.input)}")
    print(f"  outputs  {', '.join(each.name for each in graph.output)}")
