from contextlib import ExitStack

import pytest

from recipes.core.system.processes import Processes
from recipes.pyspy.practice.runner import Runner
from recipes.pyspy.practice.templates import make_case
from recipes.pyspy.practice.topics import PRACTICE
from recipes.pyspy.practice.trial import Trial

every_topic = pytest.mark.parametrize("topic", PRACTICE.topics, ids=lambda topic: topic.id)


async def assert_the_three_verdicts(judge, case):
    unsolved = await judge(case.program)
    assert unsolved.reason == "too_slow", unsolved
    solved = await judge(case.solution)
    assert solved.passed, solved
    changed = await judge(case.mistake)
    assert changed.reason == "output_differs", changed


@every_topic
async def test_the_profile_shows_the_hotspot_and_only_the_right_fix_passes(topic):
    case = make_case(topic, 0)
    with ExitStack() as cleanup:
        async with PRACTICE.environment(cleanup).open(topic, 0) as checker:
            assert checker.exercise.hints[0].startswith(f"{case.hotspot} has ")
            await assert_the_three_verdicts(checker.check, case)


@pytest.mark.matrix
@every_topic
@pytest.mark.parametrize("seed", range(1, 21))
async def test_every_seed_fails_unsolved_passes_solved_and_fails_changed(tmp_path, topic, seed):
    case = make_case(topic, seed)
    trial = await Trial.prepare(Runner(case, tmp_path, Processes(tmp_path / "processes.json")))
    await assert_the_three_verdicts(trial.judge, case)
