import contextlib
import subprocess
import sys
import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rl_service import UserError, load_config
from rl_service.config import preset_names
from rl_service.config.documents import MAX_BYTES, dump_yaml, parse_yaml
from rl_service.config.plan import plan_stages
from rl_service.training.launch import prepare

CLEAN = "env: teaming\nalgorithm:\n  learning_rate: 0.001\nbudget:\n  env_steps: 1000000\n"


@pytest.fixture
def load_text(tmp_path):
    def load(text):
        (tmp_path / "c.yaml").write_bytes(text if isinstance(text, bytes) else text.encode())
        return load_config(tmp_path / "c.yaml")

    return load


@pytest.mark.parametrize("name", preset_names())
def test_a_printed_preset_loads_as_that_preset(quick_cli, load_text, name):
    assert load_text(quick_cli("presets", name).stdout) == load_config(name)
    assert load_config(load_config(name).document()) == load_config(name)
    assert f"\n{name} " in "\n" + quick_cli("presets").stdout


@pytest.mark.parametrize(
    "text",
    [
        CLEAN.replace("0.001", "1e-3").replace("1000000", "1e6"),
        CLEAN.replace("1000000", "1_000_000"),
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        "---\n# 标题\n\n" + CLEAN + "\nresources:\n\n",
    ],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(load_text, text):
    assert load_text(text) == load_text(CLEAN)


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("algorithm.gama=0.9", "algorithm.gama: unknown key. Did you mean 'gamma'?"),
        ("batch_size=8", "batch_size: unknown key. Did you mean 'algorithm.batch_size'?"),
        ("algorithm.name=matd", "algorithm.name: 'matd' is not valid. Did you mean 'matd3'?"),
        ("algorithm.gamma=2", "algorithm.gamma: should be less than or equal to 1, got 2"),
        ("env=teeming", "Did you mean 'teaming'?"),
        ("env_args.opponent=minimax", "env_args.opponent: 'minimax' is not valid. Did you mean"),
        (
            "env_args.blue.radar_range=1",
            "blue.radar_range: unknown key. Did you mean 'radar_range_m'",
        ),
        ("stages.0.algorithm.taux=1", "stages.0.algorithm.taux: unknown key. Did you mean 'tau'?"),
        ("stages.9.name=x", "cannot set stages.9.name"),
        ("stages.0.promote=null", "never ends"),
        ("rewards.angel=1", "there is no reward part 'angel'"),
        ("algorithm.name=dqn", "dqn needs discrete actions"),
        ("seed", "--set takes KEY=VALUE"),
    ],
)
def test_a_mistake_is_refused_with_its_place_before_anything_is_written(
    quick_cli, tmp_path, setting, message
):
    done = quick_cli("train", "teaming", "--out", tmp_path / "run", "--set", setting, code=2)
    assert message in done.stderr
    assert not (tmp_path / "run/run.json").exists()


def test_a_duplicate_key_is_an_error(load_text):
    with pytest.raises(UserError, match="'env' is on line 1 and on line 6"):
        load_text(CLEAN + "env: dogfight\n")


@pytest.mark.parametrize(
    "text",
    [
        "#" * (MAX_BYTES + 1),
        "env: " + "[" * 50_000,
        "a0: &a0 [1, 1]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60)),
        "env: &loop [*loop]",
    ],
    ids=["large", "deep", "aliases", "endless"],
)
def test_a_file_past_the_limits_is_refused_quickly(load_text, text):
    began = time.process_time()
    with pytest.raises(UserError, match=r"limit|levels"):
        load_text(text)
    assert time.process_time() - began < 2


def test_a_stage_overrides_the_top_level_and_a_ramp_unrolls():
    stage = {"name": "r", "ramp": {"env_args.lock_steps": [9, 7]}, "budget": {"env_steps": 1}}
    config = load_config({"env": "teaming", "env_args": {"wingmen": 1}, "stages": [stage]})
    assert [each.env.env_args for each in plan_stages(config)] == [
        {"wingmen": 1, "lock_steps": 9},
        {"wingmen": 1, "lock_steps": 7},
    ]


def test_a_config_error_needs_no_heavy_library():
    program = (
        "import sys, rl_service.cli\n"
        "try: rl_service.load_config('teaming', ['env_args.oponent=x'])\n"
        "except rl_service.UserError: print({'torch', 'ray', 'mlflow', 'numba'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "set()\n"


plain = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False)
texts = st.text() | st.sampled_from(["1e3", "010", "1_0", "no", "1:30", "2024-01-02"])
documents = st.recursive(
    plain | texts, lambda inner: st.lists(inner) | st.dictionaries(texts, inner), max_leaves=8
)


@settings(derandomize=True, deadline=None, database=None)
@given(documents)
def test_a_written_document_reads_back_the_same(document):
    assert parse_yaml(dump_yaml(document), "test") == document


@settings(derandomize=True, deadline=None, database=None)
@given(
    st.sampled_from(["env", "env_args", "stages", "stages.0.ramp", "algorithm.noise", "opponents"]),
    documents,
)
def test_any_value_is_taken_or_refused_with_a_message(key, value):
    with contextlib.suppress(UserError):
        assert plan_stages(load_config("teaming", {key: value}))


@pytest.mark.parametrize("name", preset_names())
def test_a_presets_stages_fit_its_env_and_one_another(name):
    casts, validator, _ = prepare(load_config(name), trust_code=False)
    assert validator.team in casts[-1].learners


def test_an_opponents_code_is_found_beside_the_config(load_text, tmp_path):
    (tmp_path / "bot.py").touch()
    config = load_text(
        "env: teaming\nopponents: bot.py:Bot\n"
        "stages: [{name: one, opponents: {'bot.py:Bot': 2, circle: 1}}]"
    )
    assert config.opponents == {f"{tmp_path}/bot.py:Bot": 1}
    assert config.stages[0].opponents == {f"{tmp_path}/bot.py:Bot": 2, "circle": 1}
