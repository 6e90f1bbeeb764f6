"""Choosing the next exercise."""

import random
from collections.abc import Sequence

from recipes.review.practice.model import Practice, Topic
from recipes.review.practice.progress import Progress, Status

PRIORITY = (Status.MISSED, Status.NEW, Status.HELPED, Status.SOLVED)
# A missed topic returns after this many others, so that its answer is worked out, not remembered.
EXERCISES_BETWEEN = 2
FRESH_SEEDS = 100_000


def next_topic(practice: Practice, progress: Progress, skipped: Sequence[str] = ()) -> Topic:
    """What was missed, else the easiest not yet tried, else what was practised longest ago.

    Skipped topics come last, in the order given.
    """
    latest = {record.topic: position for position, record in enumerate(progress.records)}
    recent = {record.topic for record in progress.records[-EXERCISES_BETWEEN:]}
    skips = {id: position for position, id in enumerate(skipped)}

    def rank(topic: Topic) -> tuple[int, bool, int, int]:
        priority = PRIORITY.index(progress.status(topic.id))
        return skips.get(topic.id, -1), topic.id in recent, priority, latest.get(topic.id, 0)

    return min(practice.topics, key=rank)


def topic_of_seed(practice: Practice, seed: int) -> Topic:
    """A seed alone names an exercise, so that a command line need not give the topic away."""
    return practice.topics[seed % len(practice.topics)]


def fresh_seed(practice: Practice, progress: Progress, topic: Topic) -> int:
    """A seed that stands for this topic, and that the user has not worked on."""
    used = {record.seed for record in progress.of(topic.id)}
    step = len(practice.topics)
    seeds = range(practice.topics.index(topic), FRESH_SEEDS + step * len(used), step)
    return random.choice([seed for seed in seeds if seed not in used])


def choose(
    practice: Practice, progress: Progress, topic_id: str | None, seed: int | None
) -> tuple[Topic, int]:
    """Fill in whichever of the topic and the seed is missing."""
    if topic_id is not None:
        topic = practice.topic(topic_id)
    elif seed is not None:
        topic = topic_of_seed(practice, seed)
    else:
        topic = next_topic(practice, progress)
    return topic, fresh_seed(practice, progress, topic) if seed is None else seed
