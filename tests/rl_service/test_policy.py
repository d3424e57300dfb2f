"""A stored policy: what it does elsewhere, and what opening it may run."""

import json
import shutil
import subprocess
import sys

import numpy as np
import onnxruntime
import pytest

import envs
from envs.spaces import flatten_observation
from rl_service import UserError, evaluate, load_policy, train
from rl_service.games import make_game
from tests.rl_service import probes

BRIEF = {
    "algorithm": {"hidden": [16], "warmup_steps": 64, "actor_learning_rate": 0.01},
    "budget": {"env_steps": 192},
    "validation": {"episodes": 2},
}


@pytest.fixture
def own_run(teaming_run, tmp_path):
    return shutil.copytree(teaming_run, tmp_path / "run")


def edit_manifest(run, change):
    path = run / "policy/policy.json"
    manifest = json.loads(path.read_text())
    change(manifest)
    path.write_text(json.dumps(manifest))


def exported(quick_cli, run, tmp_path):
    quick_cli("export", run, "--out", tmp_path / "policy.onnx")
    session = onnxruntime.InferenceSession(tmp_path / "policy.onnx")
    names = [each.name for each in session.get_outputs()]
    return lambda inputs: dict(zip(names, session.run(None, inputs), strict=True))


def test_act_and_onnx_give_the_actions_of_evaluation(quick_cli, teaming_run, tmp_path):
    policy, onnx = load_policy(teaming_run), exported(quick_cli, teaming_run, tmp_path)
    game, worlds = make_game(policy.env, 5), np.arange(5)
    game.restart(worlds, worlds.astype(np.uint64))
    agents = game.spec.team("red").agent_names
    for _ in range(20):
        seen, actions = game.observe("red", worlds).observations, policy.play(game, "red", worlds)
        from_onnx = onnx(dict.fromkeys(agents, seen[:, 0]))
        from_act = policy.act(dict.fromkeys(agents, seen[0, 0]))
        for index, agent in enumerate(agents):
            np.testing.assert_allclose(from_onnx[f"{agent}_action"], actions[:, index], atol=1e-5)
            np.testing.assert_allclose(from_act[agent], actions[0, index], atol=1e-5)
        game.advance({"red": actions, "blue": game.script("blue", "minmax", worlds)})


@pytest.mark.parametrize("probe", [probes.Rivals, probes.Forbidden, probes.Picture])
def test_onnx_holds_normalisers_masks_and_encoders(quick_cli, probe, tmp_path):
    train({**BRIEF, "env": probes.named(probe)}, tmp_path / "run", quiet=True)
    policy, onnx = load_policy(tmp_path / "run"), exported(quick_cli, tmp_path / "run", tmp_path)
    agents = [agent for team in policy.teams.values() for agent in team.agents]
    for seed in (0, 256):
        seen, _ = probe().reset(seed)
        inputs = {a.name: flatten_observation(a.observation, seen[a.name])[None] for a in agents}
        if probe is probes.Forbidden:
            inputs["red_0_mask"] = seen["red_0"]["action_mask"][None] > 0
        from_onnx = onnx(inputs)
        for agent, action in policy.act(seen).items():
            np.testing.assert_allclose(from_onnx[f"{agent}_action"][0], action, atol=1e-5)


def test_it_plays_the_pettingzoo_face_of_its_env(teaming_run):
    policy, env = load_policy(teaming_run), envs.parallel_env("teaming", opponent="minmax")
    observations, infos = env.reset(seed=0)
    while env.agents:
        actions = policy.act({agent: observations[agent] for agent in env.agents})
        assert all(env.action_space(agent).contains(action) for agent, action in actions.items())
        observations, _, _, _, infos = env.step(actions)
    assert infos["lead"]["outcome"] in ("win", "loss", "driven_out", "timeout")


def test_loading_imports_neither_ray_nor_mlflow(teaming_run):
    program = (
        "import sys, rl_service; rl_service.load_policy(sys.argv[1]);"
        "assert not {'ray', 'mlflow'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", program, teaming_run], check=True)


@pytest.mark.parametrize("key", ["env", "network"])
def test_a_strangers_code_runs_only_when_trusted(quick_cli, own_run, tmp_path, key):
    (tmp_path / "code.py").write_text("open(__file__ + '.ran', 'w').close()\n")
    reference, ran = f"{tmp_path}/code.py:make", tmp_path / "code.py.ran"
    edit_manifest(
        own_run,
        lambda m: (m["env"] if key == "env" else m["teams"][0]["settings"]).update(
            {key: reference}
        ),
    )
    assert "--trust-code" in quick_cli("evaluate", own_run, code=2).stderr
    assert not ran.exists()
    assert "nothing named 'make'" in quick_cli("evaluate", own_run, "--trust-code", code=2).stderr
    assert ran.exists()


def test_a_newer_format_is_refused(own_run):
    edit_manifest(own_run, lambda manifest: manifest.update(format_version=99))
    with pytest.raises(UserError, match=r"format version 99.*upgrade"):
        load_policy(own_run)


def test_damaged_weights_and_a_missing_run_are_named(own_run, tmp_path):
    next((own_run / "policy").glob("weights-*")).write_bytes(b"cut")
    with pytest.raises(UserError, match="is damaged"):
        load_policy(own_run)
    with pytest.raises(UserError, match=r"there is no run at .*nowhere"):
        load_policy(tmp_path / "nowhere")


def test_a_policy_that_does_not_fit_the_env_is_refused(teaming_run):
    with pytest.raises(UserError, match=r"does not fit team red.*wingman_3"):
        evaluate(teaming_run, overrides={"env_args.wingmen": 3})
    with pytest.raises(UserError, match=r"lead.*\(49,\)"):
        load_policy(teaming_run).act({"lead": np.zeros(49)})
