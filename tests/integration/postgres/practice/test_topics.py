import pytest

from recipes.postgres.practice.checker import open_exercise
from recipes.postgres.practice.topics import PRACTICE

SEEDS = [0, *(pytest.param(seed, marks=pytest.mark.matrix) for seed in range(1, 21))]


@pytest.mark.parametrize("topic", PRACTICE.topics, ids=lambda topic: topic.id)
@pytest.mark.parametrize("seed", SEEDS)
async def test_it_fails_unsolved_passes_solved_and_catches_the_usual_mistake(dsn, topic, seed):
    async with open_exercise(dsn, topic, seed) as checker:
        case = checker.case
        mistaken = await checker.check(case.mistake.answer)
        solved = await checker.check(case.solution)
        unsolved = await checker.check("")  # last, to show that no attempt leaves anything behind
    assert unsolved.reason == "too_slow", unsolved
    assert solved.passed, solved
    assert (mistaken.reason, mistaken.cause) == (case.mistake.reason, case.mistake.cause), mistaken
