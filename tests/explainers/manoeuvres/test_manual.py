import re
from pathlib import Path

MANUAL = Path(__file__).parents[3] / "docs" / "manoeuvres.md"


def test_the_manuals_examples_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    for example in re.findall(r"```python\n(.*?)```", MANUAL.read_text("utf-8"), re.DOTALL):
        exec(example, names)
    assert [each.manoeuvre for each in names["recognition"].segments] == ["level", "loop", "level"]
