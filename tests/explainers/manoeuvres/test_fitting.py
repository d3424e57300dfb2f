from dataclasses import replace

import numpy as np
import pytest

from benchmarks.manoeuvre_tracks import held_out
from explainers.errors import ExplainError
from explainers.manoeuvres import expert_model, recognise
from explainers.manoeuvres.fitting import fit_model
from explainers.manoeuvres.generator import Ranges, generate_track
from explainers.manoeuvres.network import load_model, save_model


@pytest.fixture(scope="module")
def fitted():
    return fit_model([generate_track(seed) for seed in range(8)], rounds=2)


@pytest.fixture(scope="module")
def flat_bif(tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "flat.bif"
    save_model(expert_model(flat=True), path)
    return path.read_text()


def share_right(tracks, model):
    right = [recognise(each.track, model=model).frame_labels == each.labels for each in tracks]
    return np.concatenate(right).mean()


def test_fitted_tables_differ_and_hold_on_other_ranges(fitted):
    assert not np.allclose(fitted.tables["slope"], expert_model().tables["slope"], atol=0.01)
    for table in [*fitted.tables.values(), fitted.transition]:
        np.testing.assert_allclose(table.sum(axis=-1), 1)
    assert share_right(map(held_out, range(500, 510)), fitted) >= 0.9


def test_fitting_learns_a_users_own_idea_of_level():
    def gentle_climb_called_level(seed):
        labelled = generate_track(seed, ["level", "climb"] * 2, Ranges(slope_deg=(8, 9)))
        return replace(labelled, labels=["level"] * len(labelled.labels))

    model = fit_model([gentle_climb_called_level(seed) for seed in range(6)], prior_slices=20)
    unseen = [gentle_climb_called_level(seed) for seed in range(6, 10)]
    assert share_right(unseen, expert_model()) < 0.7
    assert share_right(unseen, model) > 0.95


@pytest.mark.parametrize(
    ("label", "options", "message"),
    [
        ("cobra", {}, "cobra.*knows only"),
        ("", {}, "with labels"),
        ("level", {"rounds": 0}, "rounds"),
    ],
)
def test_fitting_refuses_bad_input(label, options, message):
    labelled = generate_track(0, ["level"])
    with pytest.raises(ExplainError, match=message):
        fit_model([replace(labelled, labels=[label] * len(labelled.labels))], **options)


def test_a_fitted_model_comes_back_from_bif(fitted, tmp_path):
    save_model(fitted, tmp_path / "model.bif")
    loaded = load_model(tmp_path / "model.bif")
    assert loaded.states == fitted.states
    np.testing.assert_allclose(loaded.transition, fitted.transition, rtol=1e-12)
    for node, table in fitted.tables.items():
        np.testing.assert_allclose(loaded.tables[node], table, rtol=1e-12)


def test_a_bif_file_saved_on_windows_loads(flat_bif, tmp_path):
    (tmp_path / "model.bif").write_text(flat_bif, encoding="utf-8-sig", newline="\r\n")
    assert load_model(tmp_path / "model.bif").labels == expert_model(flat=True).labels


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text[: len(text) // 2], "not a valid BIF file"),
        (lambda text: text.replace("slope_", "angle_"), "needs slope_0"),
        (lambda text: "time_s,east_m\n", "model.bif is not a"),
        (lambda text: " " * 17 * 2**20, "limit of 16 MiB"),
    ],
)
def test_a_damaged_bif_file_is_refused(flat_bif, tmp_path, damage, message):
    (tmp_path / "model.bif").write_text(damage(flat_bif))
    with pytest.raises(ExplainError, match=message):
        load_model(tmp_path / "model.bif")
