import numpy as np
import pytest
from pgmpy.factors.discrete import TabularCPD
from pgmpy.inference import VariableElimination
from pgmpy.models import DiscreteBayesianNetwork

from explainers.manoeuvres import Model, expert_model, inference
from explainers.manoeuvres.evidence import EVIDENCE_CLASSES, Evidence, measure_motion
from explainers.manoeuvres.generator import generate_track
from explainers.manoeuvres.network import to_network


def random_evidence(slices):
    rng = np.random.default_rng(0)
    return Evidence(
        *(rng.integers(EVIDENCE_CLASSES[node], size=slices) for node in Evidence._fields)
    )


def random_model():
    """Unlike the expert tables, these leave the family and the height class in doubt."""
    rng, expert = np.random.default_rng(1), expert_model(flat=True)

    def like(table):
        return rng.dirichlet(np.full(table.shape[-1], 0.5), table.shape[:-1])

    tables = {node: like(table) for node, table in expert.tables.items()}
    return Model(expert.states, tables, like(expert.transition))


def half_loop_evidence():
    track = generate_track(0, ["immelmann"]).track
    motion = measure_motion(track.time_s, track.position_m, flat=False)
    return motion.evidence_at(np.linspace(0, motion.progress[-1], 9))


def unrolled(model, slices):
    """The pgmpy model's second slice repeated, and a last node for the track's ending."""
    cpds = []
    for cpd in to_network(model).get_cpds():
        for shift in range(slices - 1) if cpd.variable[1] else [0]:
            name, *parents = (f"{each[0]}_{each[1] + shift}" for each in cpd.variables)
            cpds.append(
                TabularCPD(name, cpd.variable_card, cpd.get_values(), parents, cpd.cardinality[1:])
            )
    ends = inference.ending_odds(model)
    cpds.append(TabularCPD("ended", 2, [1 - ends, ends], [f"phase_{slices - 1}"], [len(ends)]))
    network = DiscreteBayesianNetwork(
        [(parent, cpd.variable) for cpd in cpds for parent in cpd.variables[1:]]
    )
    network.add_cpds(*cpds)
    return VariableElimination(network)


def observed(evidence, slices):
    return {
        f"{node}_{step}": int(classes[step])
        for node, classes in evidence._asdict().items()
        for step in range(slices)
    }


@pytest.mark.parametrize(
    "case",
    [lambda: (expert_model(), half_loop_evidence()), lambda: (random_model(), random_evidence(9))],
    ids=["expert", "random"],
)
def test_beliefs_equal_variable_elimination_on_the_unrolled_network(case):
    model, evidence = case()
    slices = len(evidence.slope)
    exact = unrolled(model, slices)
    smoothed = inference.posteriors(model, evidence, np.eye(len(model.transition)))
    filtered = model.likelihood(evidence)
    inference.filter_forward(model.tables["phase"], model.transition, filtered)

    for step in range(slices):
        for ours, given in (
            (smoothed, observed(evidence, slices) | {"ended": 1}),
            (filtered, observed(evidence, step + 1)),
        ):
            theirs = exact.query([f"phase_{step}"], given, show_progress=False).values
            np.testing.assert_allclose(ours[step], theirs, rtol=1e-8, atol=1e-30)


@pytest.mark.parametrize("chunk", [1, 7, 25, 49])
def test_chunks_do_not_change_the_posteriors(monkeypatch, chunk):
    model, evidence = expert_model(), random_evidence(50)
    whole = inference.posteriors(model, evidence, model.membership)
    monkeypatch.setattr(inference, "_CHUNK", chunk)
    np.testing.assert_allclose(inference.posteriors(model, evidence, model.membership), whole)


def test_posteriors_stay_finite_over_a_million_slices_of_nonsense():
    model = expert_model()
    posteriors = inference.posteriors(model, random_evidence(1_000_000), model.membership)
    assert posteriors.min() >= 0
    np.testing.assert_allclose(posteriors.sum(axis=1), 1, rtol=1e-6)


def test_evidence_that_the_tables_rule_out_is_passed_over():
    rows = np.array([[1.0, 0.0], [0.0, 0.0]])
    inference.filter_forward(np.array([0.5, 0.5]), np.array([[0.9, 0.1], [0.2, 0.8]]), rows)
    np.testing.assert_allclose(rows, [[1, 0], [0.9, 0.1]])
