import json
import shutil

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest

from rl_service.baselines import Baseline
from rl_service.episodes import EpisodeStore, recorder
from rl_service.errors import UserError
from rl_service.storage import Folder
from tests.rl_service.explain import toys
from tests.rl_service.explain.toys import Approach, Signals, record


def stored(folder):
    store = EpisodeStore(Folder(folder))
    return [episode for shard in store.shards() for episode in store.read(shard)]


def test_pandas_reads_a_row_for_each_step_and_one_for_the_end(tmp_path):
    record(tmp_path, Approach(3), 5)
    steps = pd.read_parquet(tmp_path / "steps")
    assert sorted(steps.episode.unique()) == [0, 1, 2, 3, 4]
    for _, rows in steps.groupby("episode_id"):
        assert list(rows.step) == list(rows.time_s) == list(range(len(rows)))
        np.testing.assert_allclose(rows["observation/runner/gap"], 5 - 0.2 * rows.step, atol=1e-6)
        assert rows["reward/runner"].sum() == len(rows) - 1 >= toys.STEPS
        assert list(rows["action/runner/turn"].isna()) == [False] * (len(rows) - 1) + [True]
        # The last move ends where the episode did, and not where the next one starts.
        moves = np.hypot(rows["pose/runner/east_m"].diff(), rows["pose/runner/north_m"].diff())
        np.testing.assert_allclose(moves[1:], 100)
    for episode in stored(tmp_path):
        luck = int(episode.header.scenery[0].radius_m) - 100
        assert episode.header.outcome == ["through", "late"][luck % 2]
        assert episode.header.length == toys.STEPS + luck % 3


def test_images_masks_and_choices_come_back(tmp_path):
    (episode,) = stored(record(tmp_path, Signals(2), 1))
    assert episode.recording.spec == Signals(1).spec
    assert np.argwhere(episode.observations("home", 0)[:11, :36]).tolist() == [[10, 5]]
    assert episode.masks("home", 0)[24:26].tolist() == [[True, True, True], [True, False, True]]
    assert episode.actions("home", 0)[[9, 10, 25], 0].tolist() == [0, 1, 0]


def test_recording_again_adds_only_what_is_new(tmp_path):
    first = {each.header.id for each in stored(record(tmp_path, Approach(3), 3, run="here"))}
    assert len(stored(record(tmp_path, Approach(2), 3, run="moved"))) == 3
    assert len(stored(record(tmp_path, Approach(4), 5))) == 5
    ids = [each.header.id for each in stored(record(tmp_path, Approach(3), 3, seed=1))]
    assert len(set(ids)) == len(ids) == 8
    assert first < set(ids)


def test_small_memory_limits_change_no_episode(tmp_path, monkeypatch):
    roomy = stored(record(tmp_path / "roomy", Approach(4), 6))
    monkeypatch.setattr(recorder, "UNFINISHED_BYTES", 400)
    monkeypatch.setattr(recorder, "SHARD_BYTES", 5000)
    tight = stored(record(tmp_path / "tight", Approach(4), 6))
    assert len(list((tmp_path / "tight" / "steps").iterdir())) == 3
    assert {each.header for each in tight} == {each.header for each in roomy}


def test_another_policy_is_refused_when_recording_and_when_reading(tmp_path):
    game = Approach(1)
    (tmp_path / "other.py").write_text("from tests.rl_service.explain.toys import Runner\n")
    other = Baseline(f"{tmp_path}/other.py:Runner", {"home": game.spec.team("home")})
    ours = record(tmp_path / "ours", game, 1)
    theirs = record(tmp_path / "theirs", game, 1, policy=other)
    with pytest.raises(UserError, match="flown by another policy; record into a new folder"):
        record(ours, game, 1, policy=other)

    shutil.copytree(theirs / "steps", ours / "steps", dirs_exist_ok=True)
    with pytest.raises(UserError, match="parquet was flown by another policy"):
        stored(ours)
    other.save(Folder(ours / "policy"))
    with pytest.raises(UserError, match="not the policy that flew these episodes"):
        EpisodeStore(Folder(ours)).load_policy(trust_code=True)


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: data[: len(data) // 2],
        lambda data: data[:1500] + bytes(~byte & 255 for byte in data[1500:1600]) + data[1600:],
    ],
)
def test_a_damaged_shard_is_named_and_recording_again_mends_it(tmp_path, damage):
    (shard,) = (record(tmp_path, Approach(2), 2) / "steps").iterdir()
    shard.write_bytes(damage(shard.read_bytes()))
    with pytest.raises(UserError, match=f"{shard.name} is damaged"):
        stored(tmp_path)
    assert len(stored(record(tmp_path, Approach(2), 2))) == 2


def test_a_changed_outcome_is_noticed(tmp_path):
    (shard,) = (record(tmp_path, Approach(4), 4) / "steps").iterdir()
    table = pq.read_table(shard)
    footer = table.schema.metadata[b"rl_service"].replace(b'"late"', b'"lame"')
    pq.write_table(table.replace_schema_metadata({"rl_service": footer}), shard)
    with pytest.raises(UserError, match=f"{shard.name} is damaged"):
        stored(tmp_path)


def test_a_copy_of_a_shard_is_not_counted_twice(tmp_path):
    (shard,) = (record(tmp_path, Approach(1), 1) / "steps").iterdir()
    shutil.copy(shard, shard.with_name("copy.parquet"))
    with pytest.raises(UserError, match="renamed copy"):
        stored(tmp_path)


def test_a_later_format_is_refused(tmp_path):
    (record(tmp_path, Approach(1), 1) / "episodes.json").write_text(
        json.dumps({"format_version": 99})
    )
    with pytest.raises(UserError, match="upgrade rl-service"):
        stored(tmp_path)
