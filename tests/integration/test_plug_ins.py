"""Recipes that are found by entry point, in a folder on the import path."""

import subprocess
import sys

import pytest

from console import catalog
from recipes import registry
from recipes.api import Workspace
from recipes.core.engine.recipe import Job
from tests.support.driving import answer, console, press, until
from tests.support.running import Command

RATING = """
from recipes.api import *

class Rating(Question[int]):
    pane = "rating_pane:RatingButtons"
    def autopilot(self):
        return 3

async def perform(run):
    run.save({"rating.txt": f"{await run.ask(Rating())} {run.options.get('port')}"})

RECIPE = Recipe(
    "rating", "Rate it", "", 60,
    (Step("rate", "Rate", "Give a rating.", "rating", lambda _: ["rating.txt"]),),
    rubric=Rubric(
        "rating",
        {"rated": lambda results: Finding(float(results.exists("rating.txt")), "Rate it first.")},
        (Criterion(1, "It is rated", "rate", ("rated",)),),
    ),
    flags=(Flag("--port", "a word, unlike the Postgres recipe's."),),
    demo="rating_demo:DEMO",
)
"""
PANE = """
from textual.containers import Horizontal
from textual.widgets import Button

class RatingButtons(Horizontal):
    def __init__(self, question, answer):
        super().__init__(*(Button(f"{n} stars", name=str(n)) for n in range(1, 6)))
        self.answer = answer

    def on_button_pressed(self, event):
        self.answer(int(event.button.name))
"""
DEMO = """
from pathlib import Path
from rating import RECIPE
from recipes.api import Change, Demo, remove

whole = Change("whole", "Finished work", "It has a rating.")
gone = Change("gone", "No rating", "The file is gone.", (remove("rating.txt"),))
DEMO = Demo(
    RECIPE, RECIPE.rubric, (whole,), (gone,), (gone,), ("rating.txt",),
    recording=Path(__file__).with_name("recorded"),
)
"""
ENTRY_POINTS = """
[opsconsole.recipes]
rating = rating:RECIPE
raises = raises:RECIPE
exits = exits:RECIPE
other = rating:Rating
postgres = raises:RECIPE
"""


@pytest.fixture
def site(tmp_path, monkeypatch):
    folder = tmp_path / "site"
    files = {
        "rating.py": RATING,
        "rating_pane.py": PANE,
        "rating_demo.py": DEMO,
        "recorded/results/rating.txt": "5",
        "raises.py": "import no_such_module",
        "exits.py": "raise SystemExit('no licence')",
        "extras-1.dist-info/METADATA": "Name: extras\nVersion: 1",
        "extras-1.dist-info/entry_points.txt": ENTRY_POINTS,
    }
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    monkeypatch.syspath_prepend(folder)
    monkeypatch.setenv("PYTHONPATH", str(folder))
    registry._entry_points.cache_clear()
    yield folder
    registry._entry_points.cache_clear()
    for name in ("rating", "rating_pane"):
        sys.modules.pop(name, None)


def test_broken_plug_ins_are_named_and_the_others_load(site):
    found = registry.load_all()
    assert [recipe.name for recipe in found.recipes] == ["postgres", "pyspy", "rating"]
    assert [problem.cause for problem in found.broken] == [
        "The recipe postgres of extras is not used: opsconsole has one of that name.",
        "The recipe exits could not be loaded. SystemExit: no licence",
        "The recipe other could not be loaded. TypeError: rating:Rating is not a Recipe",
        "The recipe raises could not be loaded. "
        "ModuleNotFoundError: No module named 'no_such_module'",
    ]
    failed = Command().run("check", "raises")
    assert failed.returncode == 1
    assert "no_such_module" in failed.stderr
    assert "its package, extras" in failed.stderr


def test_outputs_given_as_a_list_are_refused_by_name(site):
    (site / "rating.py").write_text(RATING.replace("lambda _: ", ""))
    cause = registry.load_all().broken[-1].cause
    assert "`outputs` of step rate must be a function of the workspace" in cause


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('["rating.txt"]),', '["rating.txt"], ("rat",)),', "`after` of step rate names 'rat'"),
        ('("rated",)', '("rated", "rted")', "criterion 1 names 'rted', which is not a check"),
        ('rated", "rate"', 'rated", "rat"', "criterion 1 names 'rat', which is not a step"),
        ("def perform", "def run", "rating, the module of step rate, has no `perform`"),
        ('rating.", "rating"', 'rating.", "typo"', "site/typo.py, line 2)"),
    ],
)
def test_doctor_names_an_authors_mistake(site, old, new, cause):
    assert not [each for each in registry.programs()[1] if "recipe rating" in each.cause]
    del sys.modules["rating"]
    (site / "typo.py").write_text("\ndef (")
    (site / "rating.py").write_text(RATING.replace(old, new) + "# edited")
    (problem,) = [each for each in registry.programs()[1] if "recipe rating" in each.cause]
    assert cause in problem.cause
    assert "its package, extras" in problem.fix


@pytest.mark.parametrize(
    ("target", "cause"),
    [
        ("exits:RECIPE", "The recipe rating could not be loaded. SystemExit: no licence"),
        ("twin:RECIPE", "The recipe rating of copied is not used: extras has one of that name."),
    ],
)
def test_a_second_package_with_the_same_name_hides_no_working_recipe(site, target, cause):
    (folder := site / "copied-1.dist-info").mkdir()
    (folder / "METADATA").write_text("Name: copied\nVersion: 1")
    (folder / "entry_points.txt").write_text(f"[opsconsole.recipes]\nrating = {target}")
    assert registry.load("rating").title == "Rate it"
    assert registry.load_all().broken[-1].cause == cause


@pytest.mark.parametrize(
    ("keys", "reason"),
    [('("rted",)', "has no check named 'rted'"), ("()", "No check of the recipe's rubric")],
)
def test_a_criterion_without_a_check_says_so(site, tmp_path, keys, reason):
    (site / "rating.py").write_text(RATING.replace('("rated",)', keys))
    assert reason in Command().run("run", "rating", "-w", tmp_path / "work").stdout


async def test_a_check_that_raises_is_named_in_the_checklist(site, tmp_path):
    (site / "rating.py").write_text(RATING.replace("Finding(float", "Finding(1 / 0 + float"))
    async with console(Job(catalog.find("rating"), Workspace.at(tmp_path / "work"))) as pilot:
        await until(pilot, "No score.")
        shown = pilot.app.screen.query_one("Checklist #reason").content.plain
    assert "division by zero (in the check 'rated' of the recipe rating)" in shown


def test_a_built_in_recipe_imports_no_plug_in(site, tmp_path):
    (site / "rating.py").write_text(f"open({str(tmp_path / 'imported')!r}, 'w')")
    done = Command().run("run", "postgres", "--port", "5555", "--until", "nowhere")
    assert "has no step 'nowhere'" in done.stderr
    assert not (tmp_path / "imported").exists()


def test_the_named_recipe_wins_a_flag_and_help_lists_every_recipe(site, tmp_path):
    command = Command()
    assert command.json("run", "--port", "left", "rating", "-w", tmp_path)["overall_score"] == 1
    assert (tmp_path / "results/rating.txt").read_text() == "3 left"
    listed = command.run("run", "--help").stdout
    assert "postgres: use this server" in listed
    assert "pyspy: attach" in listed


def test_a_plug_ins_demo_plays(site):
    assert "No rating: 1.000 → 0.000" in Command().run("demo", "rating").stdout


async def test_a_plug_ins_own_pane_asks_its_question(site, tmp_path):
    job = Job(catalog.find("rating"), Workspace.at(tmp_path / "work"))
    async with console(job) as pilot:
        await until(pilot, "Rate it first.")
        await press(pilot, "enter", "5 stars")
        await answer(pilot, "enter", "Score 1.00")
        await press(pilot, "S", "Checks")
    assert (job.workspace.results / "rating.txt").read_text() == "1 None"


async def test_a_pane_that_fails_to_load_fails_only_its_step(site, tmp_path):
    (site / "rating_pane.py").write_text("1 / 0")
    async with console(Job(catalog.find("rating"), Workspace.at(tmp_path / "work"))) as pilot:
        await until(pilot, "Rate it first.")
        await press(pilot, "enter", "The pane for Rating could not be loaded")


def test_a_built_in_recipe_opens_without_importing_the_slow_libraries():
    program = (
        "import sys, console.cli.commands.open, console.tui.screens.opening\n"
        "from recipes import registry\n"
        "print(*[registry.load(name).name for name in ('postgres', 'pyspy')], *sys.modules)"
    )
    printed = subprocess.check_output([sys.executable, "-P", "-c", program], text=True).split()
    assert printed[:2] == ["postgres", "pyspy"]
    assert not {"importlib.metadata", "psycopg", "PIL", "psutil", "mss"} & set(printed)
    assert "recipes.core.grading.rubric" not in printed
