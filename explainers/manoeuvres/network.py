"""The model as a pgmpy network, and as a BIF file of its two slices."""

from pathlib import Path

import numpy as np
from pgmpy.factors.discrete import TabularCPD
from pgmpy.models import DynamicBayesianNetwork
from pgmpy.readwrite import BIFReader, BIFWriter

from explainers.errors import ExplainError
from explainers.manoeuvres.evidence import EVIDENCE_CLASSES
from explainers.manoeuvres.model import PARENTS, Model

MAX_MODEL_BYTES = 16 * 2**20


def to_network(model: Model) -> DynamicBayesianNetwork:
    """Query it unrolled: pgmpy 1.1's `DBNInference` is wrong across several slices."""
    network = DynamicBayesianNetwork()
    network.add_nodes_from(PARENTS)
    for time_slice in (0, 1):
        for node in PARENTS:
            variable, parents = (node, time_slice), _parents(node, time_slice)
            table = model.transition if variable == ("phase", 1) else model.tables[node]
            network.add_edges_from((parent, variable) for parent in parents)
            network.add_cpds(
                TabularCPD(
                    variable,
                    table.shape[-1],
                    table.reshape(-1, table.shape[-1]).T,
                    evidence=parents,
                    evidence_card=table.shape[:-1],
                    state_names={each: model.state_names(each[0]) for each in [variable, *parents]},
                )
            )
    return network


def save_model(model: Model, path: str | Path) -> None:
    """Writes BIF with a variable `<node>_0` and `<node>_1` for each node."""
    Path(path).write_text(str(BIFWriter(to_network(model).get_constant_bn())), encoding="utf-8")


def load_model(path: str | Path) -> Model:
    """Reads what `save_model` writes. Tables and hidden states may have been edited since."""
    path = Path(path)
    if not path.is_file():
        raise ExplainError(f"There is no model file {path}.")
    if path.stat().st_size > MAX_MODEL_BYTES:
        raise ExplainError(
            f"{path} is over the limit of {MAX_MODEL_BYTES // 2**20} MiB for a model."
        )
    try:
        network = BIFReader(string=path.read_text(encoding="utf-8-sig") + "\n").get_model()
        network.check_model()
    except Exception as error:  # pgmpy's parser fails with whatever it trips on
        raise ExplainError(f"{path} is not a valid BIF file: {error}") from error
    cpds = {cpd.variable: cpd for cpd in network.get_cpds()}

    def table(node: str, time_slice: int) -> np.ndarray:
        variable = f"{node}_{time_slice}"
        parents = [f"{parent}_{its_slice}" for parent, its_slice in _parents(node, time_slice)]
        cpd = cpds.get(variable)
        if cpd is None or set(cpd.variables) != {variable, *parents}:
            raise ExplainError(
                f"{path} is not a manoeuvre model: it needs {variable} with the parents {parents}."
            )
        if cpd.variable_card != EVIDENCE_CLASSES.get(node, cpd.variable_card):
            raise ExplainError(f"{path}: {variable} must have {EVIDENCE_CLASSES[node]} states.")
        return table_of(cpd, parents)

    tables = {node: table(node, 0) for node in PARENTS}
    for node in PARENTS.keys() - {"phase"}:
        if not np.array_equal(table(node, 1), tables[node]):
            raise ExplainError(f"{path}: {node}_0 and {node}_1 must have the same table.")
    hidden = [node for node in PARENTS if node not in EVIDENCE_CLASSES]
    states = {node: tuple(cpds[f"{node}_0"].state_names[f"{node}_0"]) for node in hidden}
    return Model(states, tables, table("phase", 1))


def table_of(cpd: TabularCPD, parents: list[str]) -> np.ndarray:
    """A pgmpy table with the axes that `Model` uses: these parents, then the variable."""
    axes = [cpd.variables.index(variable) for variable in [*parents, cpd.variable]]
    return np.ascontiguousarray(cpd.values.transpose(axes), dtype=float)


def _parents(node: str, time_slice: int) -> list[tuple[str, int]]:
    if (node, time_slice) == ("phase", 1):
        return [("phase", 0)]
    return [(parent, time_slice) for parent in PARENTS[node]]
