"""Local folders, and what is the same for every URI. tests/cluster covers S3."""

import pytest

from rl_service import UserError
from rl_service.credentials import redact
from rl_service.storage import Folder, check_format


@pytest.fixture(params=["path", "file URI", "object store"])
def folder(request, tmp_path):
    if request.param == "object store":
        found = Folder("mock:///") / "my run"  # pyarrow's own, in memory
        found.filesystem.create_dir(found.path)
        return found
    path = tmp_path / "my run"
    return Folder(path if request.param == "path" else path.as_uri())


def test_files_round_trip(folder):
    assert folder.names() == []
    folder.write_json("a.json", {"name": "Zoë"})
    folder.write_bytes("b.gz", b"not compressed, whatever its name")
    assert folder.names() == ["a.json", "b.gz"]
    assert folder.read_json("a.json") == {"name": "Zoë"}
    with folder.reading("b.gz") as path:
        assert (
            path.read_bytes() == folder.read_bytes("b.gz") == b"not compressed, whatever its name"
        )
    folder.delete("b.gz")
    assert not folder.exists("b.gz")


def test_a_failed_write_leaves_the_old_file(folder):
    folder.write_bytes("a", b"old")
    with pytest.raises(KeyError), folder.writing("a") as path:
        path.write_bytes(b"half")
        assert folder.names() == ["a"]
        raise KeyError
    assert folder.read_bytes("a") == b"old"
    assert folder.local_path is None or len(list(folder.local_path.iterdir())) == 1


def test_faults_name_the_file(tmp_path):
    folder = Folder(tmp_path)
    with pytest.raises(UserError, match=r"a\.json is missing"):
        folder.read_json("a.json")
    folder.write_bytes("a.json", b"{")
    with pytest.raises(UserError, match=r"a\.json is damaged"):
        folder.read_json("a.json")
    with pytest.raises(UserError, match=r"cannot write .*a\.json/b"):
        (folder / "a.json").write_bytes("b", b"")


def test_an_unknown_scheme_is_named_without_its_password():
    with pytest.raises(UserError, match="cannot open nothing://host/run") as caught:
        Folder("nothing://me:hunter2@host/run")
    assert "hunter2" not in str(caught.value)


def test_a_later_format_asks_for_an_upgrade():
    with pytest.raises(UserError, match="upgrade rl-service"):
        check_format({"format_version": 2}, "run", 1, "here")


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("s3://key:se/cr+et@bucket/run?region=x", "s3://bucket/run?region=x"),
        ("at http://me:p@ss@host:5000/api failed", "at http://host:5000/api failed"),
        ("https://token@host/", "https://host/"),
        ("s3://key:12/34@bucket/run", "s3://bucket/run"),
        ("mysql://host/db?user=me&password=x&a=1", "mysql://host/db?user=me&password=***&a=1"),
        ("abfs://host/run?sv=1&sig=abc", "abfs://host/run?sv=1&sig=***"),
        ("s3://bucket/runs/me@work", "s3://bucket/runs/me@work"),
        ("http://host:5000 and me@example.com", "http://host:5000 and me@example.com"),
    ],
)
def test_credentials_are_hidden_and_the_rest_is_kept(text, shown):
    assert redact(text) == shown


def test_a_uri_keeps_its_options_in_its_parent():
    options = "?endpoint_override=127.0.0.1:9&region=x"
    file = Folder(f"s3://bucket/models/a.onnx{options}")
    assert (file.parent.location, file.name) == (f"s3://bucket/models{options}", "a.onnx")
