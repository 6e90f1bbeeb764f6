"""What release 0.1.0 offered to Python programs."""

import asyncio
import inspect
import subprocess
import sys
from pkgutil import resolve_name

import pytest

from recipes import api
from recipes.core.engine.autopilot import Autopilot

# Later releases may add parameters at the end.
PARAMETERS = {
    "console.main:main": (""),
    "recipes.core.questions:Line": ("prompt default placeholder"),
    "recipes.core.recipe:Recipe": (
        "name title summary time_limit_s steps grade rubric inputs services own_inputs"
    ),
    "recipes.core.recipe:Step": ("id title guide module outputs after tally"),
    "recipes.core.rubric:Finding": ("value reason count"),
    "recipes.core.rubric:Rubric": (
        "recipe checks criteria groups vision caps digits clamped read_pictures remarks implied"
    ),
    "recipes.core.run:Run": ("job step operator processes services"),
    "recipes.postgres.advisor.advise:Advice": (
        "indexes queries rejected budget_bytes estimated warnings complete seconds"
    ),
    "recipes.postgres.advisor.advise:Options": (
        "budget_mb estimate allow_writes timeout_s lock_timeout_s time_limit_s values baselines"
    ),
    "recipes.postgres.advisor.advise:Progress": ("message done total so_far"),
    "recipes.postgres.advisor.advise:advise": ("dsn queries options report"),
    "recipes.postgres.plans.reader:parse_named": ("text name"),
    "recipes.postgres.plans.reader:parse_plan": ("text"),
    "recipes.postgres.plans.reader:read_plan": ("path"),
}
MEMBERS = {
    "recipes.core.questions:Line": ("autopilot"),
    "recipes.core.recipe:Recipe": ("address left_to_a_person consult step workspace lay_out"),
    "recipes.core.recipe:Step": ("code"),
    "recipes.core.rubric:Rubric": ("tally grade"),
    "recipes.core.run:Run": (
        "say status progress wait ask show insist attempt save ran record recall note"
    ),
    "recipes.postgres.advisor.advise:Advice": ("size_bytes speedup"),
    "recipes.core.questions:Question": ("autopilot"),
}


@pytest.mark.parametrize("name", PARAMETERS)
def test_the_parameters_keep_their_names_and_order(name):
    released = PARAMETERS[name].split()
    parameters = list(inspect.signature(resolve_name(name)).parameters.values())
    assert [each.name for each in parameters[: len(released)]] == released
    assert all(each.default is not each.empty for each in parameters[len(released) :])


@pytest.mark.parametrize("name", MEMBERS)
def test_the_methods_are_there(name):
    assert set(MEMBERS[name].split()) <= set(dir(resolve_name(name)))


def test_the_plan_size_limit_is_there():
    assert resolve_name("recipes.postgres.plans.reader:SIZE_LIMIT") > 1_000_000


async def perform(run):
    line = resolve_name("recipes.core.questions:Line")
    run.save({"host.txt": await run.ask(line("Which host?", default="localhost"))})


def test_a_recipe_in_the_released_style_runs(tmp_path):
    from recipes.core.recipe import Job, Recipe, Step

    step = Step("host", "Name the host", "", __name__, lambda _: ["host.txt"])
    job = Job(Recipe("old", "Old", "", 60, (step,), lambda *_: None), api.Workspace.at(tmp_path))
    with job.workspace.lock("old"):
        assert asyncio.run(Autopilot(lambda _: None, lambda _: False).run(job)) is None
    assert (tmp_path / "results/host.txt").read_text() == "localhost"
    assert Recipe is api.Recipe


def test_python_dash_m_console_works():
    command = [sys.executable, "-P", "-m", "console", "--version"]
    assert subprocess.check_output(command, text=True).startswith("opsconsole ")
