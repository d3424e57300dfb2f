from rl_service.commands.options import Out, Seed, with_seed

JUDGED_EPISODES = 1000
EXPLAINED_EPISODES = 20


def demo(out: Out = None, seed: Seed = None) -> None:
    """Train a red team from scratch, judge it against minmax, and explain its decisions."""
    import rl_service
    from rl_service.explain import explain
    from rl_service.storage import Folder
    from rl_service.training.launch import new_run_path

    run = Folder(out or new_run_path("demo"))
    rl_service.train("teaming", run, overrides=with_seed([], seed))

    result = rl_service.evaluate(run, episodes=JUDGED_EPISODES)
    run.write_json("evaluation.json", result.as_dict())
    print(result)

    episodes = (run / "episodes").location
    rl_service.evaluate(run, episodes=EXPLAINED_EPISODES, record=episodes)
    explained = explain(episodes, workers=1)
    print(f"Explained {explained.key_decisions:,} key decisions. Open {explained.report}")
