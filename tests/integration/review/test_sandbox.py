import os
import shutil
import threading
from contextlib import closing, suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import assets
from console import demos
from recipes.core.grading import verdicts
from recipes.core.system.problems import BadInput, Problem
from recipes.core.workspace.workspace import Workspace
from recipes.review.demo.demo_edits import deletion
from recipes.review.demo.sandbox import FILE_LIMIT, SIZE_LIMIT, Sandbox
from recipes.review.scoring import score
from tests.conftest import BUILT_IN
from tests.integration.review.test_scenarios import everything


def files(folder):
    return {str(p.relative_to(folder)): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


def own_copy(name, tmp_path):
    return shutil.copytree(assets.path(f"demo/{name}"), tmp_path / "my run")


def change(demo, id):
    return next(each for each in everything(demo) if each.id == id)


@pytest.mark.parametrize("name", BUILT_IN)
def test_changes_are_undone_in_any_order_down_to_the_last_byte(name):
    demo = demos.find(name)
    recorded = files(assets.path(f"demo/{name}/results"))
    offered = [*demo.sandbox, *map(deletion, sorted(recorded)[:3])]

    @settings(max_examples=8)
    @given(st.lists(st.sampled_from(offered), min_size=2, max_size=5, unique=True), st.randoms())
    def check(wanted, random):
        made = ()
        for each in wanted:
            with suppress(Problem):
                sandbox.play([*made, each], made)
                made += (each,)
        while made:
            made = sandbox.without(made, random.choice(made))
            result = sandbox.play(made, ())
            assert files(sandbox.workspace.results) == sandbox.preview(made).files
        assert result.card.overall_score == pytest.approx(1)
        assert files(sandbox.workspace.results) == recorded

    with closing(Sandbox(demo)) as sandbox:
        check()
    assert not sandbox.workspace.root.exists()
    with pytest.raises(Problem, match="has ended"):
        sandbox.play((), ())


def test_the_files_on_disk_are_what_is_scored():
    demo = demos.find("pyspy")
    with closing(Sandbox(demo)) as sandbox:
        result = sandbox.play([change(demo, "swap-hotspots"), change(demo, "judge-off")], ())
        assert score(sandbox.job).overall_score == result.card.overall_score == 0.5
        assert [(changed.name, changed.how) for changed in result.file_changes] == [
            ("report.md", "changed")
        ]


def test_own_results_are_never_written_even_through_links(tmp_path):
    run = own_copy("pyspy", tmp_path)
    (run / "results/report.md").rename(tmp_path / "report.md")
    (run / "results/report.md").symlink_to(tmp_path / "report.md")
    (run / "results/loop").symlink_to(run / "results")
    os.mkfifo(run / "results/pipe")
    workspace = Workspace(run)
    picture = ("flame.png", (workspace.results / "flame.png").read_bytes())
    verdicts.save_results(
        workspace, [(verdicts.JudgeRequest({}, "", (picture,)), verdicts.Verdicts({}))]
    )
    before = files(tmp_path)
    demo = demos.find("pyspy")
    with closing(Sandbox(demo, run)) as sandbox:
        assert sandbox.names == ["flame.png", "profile.json", "report.md"]
        scores = {e.id: sandbox.play([e], ()).card.overall_score for e in everything(demo)}
    assert files(tmp_path) == before
    assert (scores["wrong-names"], scores["no-judge"]) == (0.79, 0.6)


@pytest.mark.parametrize("name", BUILT_IN)
@pytest.mark.parametrize("content", [None, b"", b"\xff\xfe\0", b"[[]]", b'{"queries": 1}\na,b\n'])
def test_missing_or_spoilt_results_play_or_say_what_they_lack(name, content, tmp_path):
    run = own_copy(name, tmp_path)
    for path in (run / "results").rglob("*.*"):
        path.unlink() if content is None else path.write_bytes(content)
    refused = []
    with closing(Sandbox(demos.find(name), run)) as sandbox:
        for each in everything(sandbox.demo):
            try:
                assert sandbox.play([each], each.against).card.overall_score <= 0.35
            except Problem as problem:
                refused.append(each)
                assert "This needs" in problem.cause or "task's form" in problem.cause
    assert refused and not set(refused) & set(sandbox.demo.tour)


def test_times_as_windows_saves_them_can_be_slowed(tmp_path):
    run = own_copy("postgres", tmp_path)
    times = run / "results/optimized_times.csv"
    times.write_bytes(b"\xef\xbb\xbf" + times.read_bytes().replace(b"\n", b"\r\n") + b"\r\n")
    demo = demos.find("postgres")
    with closing(Sandbox(demo, run)) as sandbox:
        assert sandbox.play([change(demo, "slow-query")], ()).card.scores["speedup"] == 0.4


def test_an_edit_by_hand_becomes_a_change():
    with closing(Sandbox(demos.find("pyspy"))) as sandbox:
        assert sandbox.edit_by_hand() is None
        (sandbox.workspace.results / "report.md").write_text("Nothing.")
        (sandbox.workspace.results / "profile.json").unlink()
        edit = sandbox.edit_by_hand()
        scores = sandbox.play([edit], ()).card.scores
        assert (scores["profile_json"], scores["names_pass"]) == (0, 0)
        assert sandbox.play((), [edit]).card.overall_score == 1


def test_a_folder_that_is_wrong_or_too_large_is_refused(tmp_path):
    demo = demos.find("pyspy")
    with pytest.raises(BadInput, match="no results folder"):
        Sandbox(demo, tmp_path)
    (tmp_path / "results").mkdir()
    with (tmp_path / "results/profile.json").open("wb") as sparse:
        sparse.truncate(SIZE_LIMIT + 1)
    with pytest.raises(BadInput, match="limit of 256 MB"):
        Sandbox(demo, tmp_path)
    for number in range(FILE_LIMIT):
        (tmp_path / f"results/{number}").touch()
    with pytest.raises(BadInput, match="limit of 2,000 files"):
        Sandbox(demo, tmp_path)


def test_slow_findings_are_shown_on_a_cold_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    demo, ready = demos.find("pyspy"), threading.Event()
    junk = [change(demo, "junk-profile")]
    with closing(Sandbox(demo)) as sandbox:
        sandbox.on_read = ready.set
        assert sandbox.play(junk, ()).pending
        while (result := sandbox.play(junk, ())).pending:
            assert ready.wait(120)
            ready.clear()
    assert result.before.warnings == ()
    assert ["not a real profile" in each for each in result.warnings] == [True]
