import json

import numpy as np
import pytest
import torch

from policies.settings import LearnerSettings
from policies.transfer import transfer
from rl_service import UserError, ablate, load_policy
from rl_service.comparison.ablation import choose_features
from rl_service.games import team_shape
from rl_service.policy import make_actor
from rl_service.storage import Folder
from rl_service.training.run_folder import RunFolder


@pytest.fixture(scope="module")
def ablation(duellists, tmp_path_factory):
    out = tmp_path_factory.mktemp("ablation")
    return out, ablate(duellists / "skilled", out, seeds=1, workers=0, trust_code=True, quiet=True)


def feature_names(policy):
    return [each.name for each in policy.teams["left"].agents[0].observation.features]


def test_only_the_loss_of_the_feature_that_matters_hurts(ablation, duellists):
    result = ablation[1]
    mark = feature_names(load_policy(duellists / "skilled"))[0]
    scores = {each.name: each.iqm for each in result.comparison.variants}
    assert result.dropped["without top 1"] == [[mark]]
    assert min(scores["all features"], scores["without bottom 2"]) > 0.9
    assert max(scores["without top 1"], scores["without top 2"]) < 0.7


def test_the_smaller_policy_takes_no_notice_of_what_it_lacks(ablation):
    small = ablation[1].smaller_policy
    policy = load_policy(small.path)
    assert small.original_parameters - small.parameters == 2 * 16
    assert small.evaluation["win_rate"] > 0.9
    seen = np.float32([0.5, -0.3, 0.2, 0.7])
    changed = np.where(np.isin(feature_names(policy), small.without_features), -seen, seen)
    assert (changed != seen).sum() == 2
    assert policy.act({"left_0": changed}) == policy.act({"left_0": seen})


def test_the_teacher_guides_without_being_copied(ablation, duellists):
    config = RunFolder(Folder(ablation[0] / "runs/without-top-1-seed-1")).config()
    assert config.algorithm.teams["left"]["imitation"] == {
        "expert": str(duellists / "skilled"),
        "env_steps": 3000,
        "share": 0.1,
        "cloning": False,
    }


def test_the_command_resumes(ablation, duellists, quick_cli):
    options = ["--out", ablation[0], "--seeds", 1, "--trust-code", "--json"]
    done = quick_cli("ablate", duellists / "skilled", *options)
    assert "5 runs, of which 5 are done" in done.stderr
    assert json.loads(done.stdout) == json.loads(json.dumps(ablation[1].as_dict()))


def test_the_ranking_of_another_policy_is_refused(ablation, duellists, tmp_path):
    ranking = ablation[0] / "explanation/ranking.json"
    with pytest.raises(UserError, match="of another policy"):
        ablate(duellists / "untrained", tmp_path, ranking=ranking, trust_code=True)


def test_the_variants_are_the_papers_and_a_random_control_for_each_seed():
    chosen = choose_features([[n] for n in range(50)], 3)
    random = chosen.pop("without random 5")
    assert chosen == {
        "all features": [[]],
        "without top 1": [[0]],
        "without top 3": [[0, 1, 2]],
        "without top 5": [[0, 1, 2, 3, 4]],
        "without bottom 5": [[45, 46, 47, 48, 49]],
    }
    assert len({tuple(each) for each in random}) == 3 and {len(set(each)) for each in random} == {5}
    assert choose_features([[n] for n in range(50)], 5)["without random 5"][:3] == random


def test_critics_go_without_the_features_too_and_weights_still_carry_by_name(duellists):
    policy = load_policy(duellists / "skilled")
    settings = LearnerSettings(hidden=[16], without_features=feature_names(policy)[1:2])
    whole, narrow = policy.actors["left"], make_actor(team_shape(policy.teams["left"]), settings)
    transfer(whole, narrow)
    seen = torch.rand(5, 1, 4, generator=torch.Generator().manual_seed(0))
    assert narrow.prepare(seen).any(1).tolist() == [[True, False, True, True]]
    assert torch.allclose(narrow.outputs(narrow.prepare(seen)), whole.outputs(narrow.prepare(seen)))
