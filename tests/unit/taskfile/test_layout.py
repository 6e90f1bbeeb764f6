import fcntl
import json
import shutil
import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from console import catalog
from recipes.core.system.problems import BadInput, Problem
from recipes.core.workspace.artifacts import Artifacts
from recipes.core.workspace.workspace import Workspace, recent
from recipes.taskfile.reading.reader import read_task
from recipes.taskfile.workspace.files import task_workspace
from recipes.taskfile.workspace.layout import lay_out, reset_inputs
from recipes.taskfile.workspace.migration import migrate
from tests.support.taskfile.task_files import OLD_STATE, new_user, write

__all__ = ["new_user"]


def task_with(top, entries, more=""):
    text = f"---\nid: t\nworkspace_files: {json.dumps(entries)}\n---\n## Prompt\nGo.\n{more}"
    return read_task(write(top, {"bench/tasks/t.md": text}) / "bench/tasks/t.md")


def contents(folder):
    files = (each for each in folder.rglob("*") if each.is_file())
    return {str(each.relative_to(folder)): each.read_bytes() for each in files}


def laid_out(task, folder):
    workspace = task_workspace(folder)
    with workspace.lock("t"):
        return lay_out(task, workspace)


def test_every_spelling_in_the_runners_order(tmp_path):
    sources = {"assets/t/a": "own", "assets/a": "common", "assets/d/e/f": b"\xff\r\n", "top": "t"}
    write(tmp_path / "bench", sources | {"w/exec/x": "x", "w/tmp/y": "y", "w/gt/z": "z"})
    entries = [{"path": "p/q", "content": " 雨\r\n"}, {"source": "a", "dest": "b"}, "top"]
    entries += [{"src": "d", "dst": "/tmp_workspace/copy"}, "absent"]
    task = task_with(tmp_path, entries, "## Workspace Path\n```\nw\n```\n")
    (problem,) = laid_out(task, tmp_path / "w").problems
    expected = {"p/q": " 雨\r\n".encode(), "b": b"own", "top": b"t", "copy/e/f": b"\xff\r\n"}
    assert contents(tmp_path / "w") == expected | {"x": b"x", "tmp/y": b"y"}
    assert str(tmp_path / "bench/assets/t/absent") in problem
    assert task.grading_files == ((tmp_path / "bench/w/gt", "gt"),)
    assert [each.workspace.root for each in recent()] == [tmp_path / "w"]


def test_a_source_outside_the_benchmark_is_refused(tmp_path):
    write(tmp_path, {"secret": "s", "bench/assets/d/ok": "ok"})
    (tmp_path / "bench/assets/d/link").symlink_to(tmp_path / "secret")
    entries = [{"source": each, "dest": "a"} for each in ("../secret", str(tmp_path / "secret"))]
    problems = laid_out(task_with(tmp_path, [*entries, "d"]), tmp_path / "w").problems
    assert contents(tmp_path / "w") == {"d/ok": b"ok"}
    assert ["leads outside" in each for each in problems] == [True] * 3


def test_edits_and_deletions_stay_until_a_reset_which_loses_nothing(tmp_path):
    task = task_with(tmp_path, [{"path": name, "content": "in"} for name in ("a", "b")])
    laid_out(task, root := tmp_path / "w")
    (write(root, {"a": "edited", "mine": "m"}) / "b").unlink()
    laid_out(task, root)
    assert contents(root) == {"a": b"edited", "mine": b"m"}
    backup = reset_inputs(task, task_workspace(root)).backup
    assert contents(root) == {"a": b"in", "b": b"in", "mine": b"m"}
    assert contents(backup) == {"a": b"edited"}


PATHS = st.lists(st.sampled_from(["a", "mine", "link", "..", ".", ""]), min_size=1, max_size=3)


@settings(max_examples=60)
@given(st.lists(PATHS, max_size=5))
def test_nothing_is_written_outside_or_over_the_work(tmp_path, paths):
    top = Path(tempfile.mkdtemp(dir=tmp_path))
    root = write(top / "in/deep/w", {"mine": "work"})
    (root / "link").symlink_to(write(top / "elsewhere", {"a": "theirs"}))
    task = task_with(top, [{"path": "./" + "/".join(each), "content": "x"} for each in paths])
    before = contents(top)
    laid_out(task, root)
    assert contents(top).items() >= before.items()
    backup = reset_inputs(task, task_workspace(root)).backup
    changed = {name for name, _ in contents(top).items() ^ before.items()}
    assert all(name.startswith("in/deep/w/") for name in changed)
    assert b"work" in {*contents(root).values(), *contents(backup or root).values()}


def test_the_state_of_0_1_0_moves_whole_unless_it_is_in_use(tmp_path):
    root = write(tmp_path / "w", {"results/note.txt": "done\n"})
    old, workspace = shutil.copytree(OLD_STATE, root / ".opsconsole"), task_workspace(root)
    with workspace.lock("t"):
        with (old / "lock").open() as held, pytest.raises(Problem, match="older opsconsole"):
            fcntl.flock(held, fcntl.LOCK_EX)
            migrate(workspace)
        assert migrate(workspace)
    assert contents(workspace.state_dir) == contents(OLD_STATE) and not old.exists()
    assert len(Artifacts(workspace).versions("note.txt")) == 1


def test_a_built_in_recipes_state_stays_and_its_console_keeps_a_task_out(tmp_path):
    Artifacts(Workspace(tmp_path)).save({"profile.json": "{}"}, "record", "operator")
    assert not migrate(task_workspace(tmp_path))
    with Workspace(tmp_path).lock("pyspy"), pytest.raises(Problem, match="held by another"):
        laid_out(task_with(tmp_path, []), tmp_path)


def test_a_harbor_folder_is_refused_with_its_reason(tmp_path):
    write(tmp_path, {"task.toml": "", "instruction.md": "Do it."})
    for name in (tmp_path, tmp_path / "instruction.md"):
        with pytest.raises(BadInput, match="needs a container engine"):
            catalog.find(str(name))
