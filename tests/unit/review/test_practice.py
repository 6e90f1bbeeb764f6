import json
from types import SimpleNamespace

import pytest

from recipes.core.system.problems import BadInput
from recipes.postgres.recipe import RECIPE
from recipes.review.practice.course import Course
from recipes.review.practice.model import Exercise, Outcome
from recipes.review.practice.progress import Record, Status
from recipes.review.practice.session import Session

OUTCOMES = {
    "right": Outcome(None, "Solved"),
    "wrong": Outcome("too_slow", "Slow"),
    "typo": Outcome("error", "Syntax", judged=False),
}


@pytest.fixture
def course(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path))
    return Course(RECIPE)


def session(course, warn=pytest.fail):
    async def check(answer):
        return OUTCOMES[answer]

    exercise = Exercise(course.topics[0], 1, "", "", "", "", ("one", "two"), "right", "")
    return Session(SimpleNamespace(exercise=exercise, check=check), course.progress, warn)


def work_through(course, count, missing=()):
    ids = []
    for _ in range(count):
        topic, seed = course.choose()
        solved = len(ids) not in missing
        course.progress.save(Record(topic.id, seed, attempts=1, solved=solved))
        ids.append(topic.id)
    return ids


def test_topics_come_from_easy_to_hard_and_then_round_again(course):
    ids = [topic.id for topic in course.topics]
    assert work_through(course, 2 * len(ids)) == ids + ids


def test_a_missed_topic_returns_after_two_others(course):
    a, b, c, d = (topic.id for topic in course.topics[:4])
    assert work_through(course, 5, missing=[0]) == [a, b, c, a, d]


def test_skipping_moves_on(course):
    assert course.next_topic([topic.id for topic in course.topics[:2]]) == course.topics[2]
    assert course.next_topic([topic.id for topic in course.topics]) == course.topics[0]


def test_a_fresh_seed_alone_names_its_exercise(course):
    for topic in course.topics:
        _, seed = course.choose(topic.id.upper())
        assert course.choose(seed=seed) == (topic, seed)
        assert topic.id not in course.command(topic, seed)
        assert f"--topic {topic.id}" in course.command(topic, seed + 1)


@pytest.mark.parametrize(
    ("actions", "status"),
    [
        ("typo", Status.NEW),
        ("typo right solution hint wrong", Status.SOLVED),
        ("wrong right", Status.HELPED),
        ("hint right", Status.HELPED),
        ("wrong", Status.MISSED),
        ("solution right", Status.MISSED),
    ],
)
async def test_progress_holds_what_led_up_to_the_first_pass(course, actions, status):
    for action in actions.split():
        reopened = session(Course(RECIPE))
        if action == "hint":
            reopened.show_hints(1)
        elif action == "solution":
            reopened.solution()
        else:
            await reopened.check(action)
    assert Course(RECIPE).progress.status(course.topics[0].id) is status


def test_two_terminals_keep_each_others_progress(course):
    other = Course(RECIPE)
    course.progress.save(Record("filter", 1))
    other.progress.save(Record("a-later-topic", 2))
    stored = json.loads(course.progress.file.read_text())
    assert (stored["version"], [each["seed"] for each in stored["exercises"]]) == (1, [1, 2])


@pytest.mark.parametrize("text", ["{", '{"version": 1, "exercises": [{"seed": "x"}]}'])
def test_a_damaged_file_is_put_aside(course, text):
    file = course.progress.file
    file.parent.mkdir(parents=True)
    file.write_text(text)
    Course(RECIPE).progress.save(Record("filter", 1))
    assert [each.read_text() for each in file.parent.glob("*.damaged-*")] == [text]
    assert len(Course(RECIPE).progress.records) == 1


def test_a_newer_file_is_refused(course):
    course.progress.file.parent.mkdir(parents=True)
    course.progress.file.write_text('{"version": 2}')
    with pytest.raises(BadInput, match="newer"):
        Course(RECIPE)


async def test_a_result_is_given_even_if_progress_cannot_be_saved(course):
    course.progress.file.parent.parent.mkdir(parents=True)
    course.progress.file.parent.touch()
    warnings = []
    assert (await session(course, warnings.append).check("right")).passed
    assert "not saved" in warnings[0]


async def test_a_seed_that_was_solved_before_opens_unsolved(course):
    first = session(course)
    await first.check("right")
    again = session(course)
    assert (first.passed, again.passed, again.record.solved) == (True, False, True)
