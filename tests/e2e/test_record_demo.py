import hashlib
import shutil

import click
import pytest

import assets
from console import catalog
from recipes.core.engine.recipe import Job
from recipes.core.system.files import load_state
from recipes.core.workspace.artifacts import Artifacts
from recipes.core.workspace.workspace import Workspace
from recipes.tools.capture.ocr import Ocr
from tests.conftest import BUILT_IN
from tests.recording import demo_runs


def test_the_recordings_are_small_and_free_of_paths():
    files = [p for p in assets.path("demo").rglob("*") if p.is_file() and p.suffix != ".pyc"]
    assert sum(path.stat().st_size for path in files) < 4_000_000
    for path in files:
        if path.suffix not in (".png", ".sh"):
            assert not demo_runs.PRIVATE.search(path.read_text()), path


@pytest.mark.parametrize("name", BUILT_IN)
def test_the_journal_vouches_for_every_file_and_every_picture_has_its_text(name):
    workspace = Workspace(assets.path(f"demo/{name}"))
    assert set(Artifacts(workspace).origins().values()) == {"recorded"}
    pictures = {hashlib.sha256(p.read_bytes()).hexdigest() for p in workspace.results.glob("*.png")}
    assert load_state(workspace.root / "recording.json")["ocr"].keys() == pictures


@pytest.fixture
def job(tmp_path, monkeypatch):
    run = shutil.copytree(assets.path("demo/pyspy"), tmp_path / "run")
    known = load_state(run / "recording.json")["ocr"]
    monkeypatch.setattr(demo_runs, "Ocr", lambda: Ocr(known=known))
    return Job(catalog.find("pyspy"), Workspace(run))


def test_paths_are_cut_and_the_journal_follows(job, tmp_path):
    report = (job.workspace.results / "report.md").read_text()
    told = f"See {job.workspace.root}/victim.py and /usr/lib/python3/re.py, for I/O and/or CPU."
    Artifacts(job.workspace).save({"report.md": report + told}, "report", "autopilot")
    demo_runs.keep(job, tmp_path / "demo/pyspy")
    kept = Workspace(tmp_path / "demo/pyspy")
    assert (kept.results / "report.md").read_text() == (
        f"{report}See victim.py and re.py, for I/O and/or CPU."
    )
    assert set(Artifacts(kept).origins().values()) == {"recorded"}


@pytest.mark.parametrize(
    ("addition", "journalled", "cause"),
    [("password=x", True, "this machine's"), ("Edited.", False, "did not write report.md")],
)
def test_a_run_that_is_unfit_to_ship_is_refused(job, tmp_path, addition, journalled, cause):
    report = job.workspace.results / "report.md"
    report.write_text(report.read_text() + addition)
    if journalled:
        Artifacts(job.workspace).save({"report.md": report.read_text()}, "report", "autopilot")
    with pytest.raises(click.ClickException, match=cause):
        demo_runs.keep(job, tmp_path / "demo/pyspy")
    assert not (tmp_path / "demo").exists()
