"""A recipe's practice with the user's progress in it, and the choice of the next exercise."""

import random
from collections.abc import Sequence
from pkgutil import resolve_name

from recipes.core.engine.recipe import Recipe
from recipes.core.system.problems import BadInput
from recipes.review.practice.model import Practice, Topic
from recipes.review.practice.progress import Progress, Status

PRIORITY = (Status.MISSED, Status.NEW, Status.HELPED, Status.SOLVED)
# A missed topic returns after this many others, so that its answer is worked out, not remembered.
EXERCISES_BETWEEN = 2
FRESH_SEEDS = 100_000


class Course:
    def __init__(self, recipe: Recipe) -> None:
        if not recipe.practice:
            raise BadInput(
                f"{recipe.name} has no exercises.",
                "`opsconsole practice --list` shows the recipes that have some.",
            )
        self.name = recipe.name
        self.practice: Practice = resolve_name(recipe.practice)
        self.topics: tuple[Topic, ...] = self.practice.topics
        self.progress = Progress(recipe.name)

    def summary(self) -> str:
        solved = sum(self.progress.solved(topic.id) > 0 for topic in self.topics)
        return f"{solved} of {len(self.topics)} topics solved"

    def describe(self, topic: Topic) -> str:
        """The topic's line in a list of them all."""
        width = max(len(each.title) for each in self.topics)
        line = f"{topic.title:{width}}  {topic.level:6}  {self.progress.status(topic.id).label}"
        if tried := len(self.progress.of(topic.id)):
            line += f" ({self.progress.solved(topic.id)} of {tried})"
        return line

    def choose(self, topic_id: str | None = None, seed: int | None = None) -> tuple[Topic, int]:
        """Fill in whichever of the topic and the seed is missing."""
        if topic_id is not None:
            topic = self.practice.topic(topic_id)
        elif seed is not None:
            topic = self._topic_of(seed)
        else:
            topic = self.next_topic()
        return topic, self._fresh_seed(topic) if seed is None else seed

    def next_topic(self, skipped: Sequence[str] = ()) -> Topic:
        """What was missed, else the easiest not yet tried, else what was practised longest ago.

        Skipped topics come last, in the order given.
        """
        records = self.progress.records
        latest = {record.topic: position for position, record in enumerate(records)}
        recent = {record.topic for record in records[-EXERCISES_BETWEEN:]}
        skips = {id: position for position, id in enumerate(skipped)}

        def rank(topic: Topic) -> tuple[int, bool, int, int]:
            priority = PRIORITY.index(self.progress.status(topic.id))
            return skips.get(topic.id, -1), topic.id in recent, priority, latest.get(topic.id, 0)

        return min(self.topics, key=rank)

    def command(self, topic: Topic, seed: int) -> str:
        """The command that opens this exercise again."""
        named = "" if self._topic_of(seed) == topic else f" --topic {topic.id}"
        return f"opsconsole practice {self.name}{named} --seed {seed}"

    def _topic_of(self, seed: int) -> Topic:
        """A seed alone names an exercise, so that a command line need not give the topic away."""
        return self.topics[seed % len(self.topics)]

    def _fresh_seed(self, topic: Topic) -> int:
        used = {record.seed for record in self.progress.of(topic.id)}
        step = len(self.topics)
        seeds = range(self.topics.index(topic), FRESH_SEEDS + step * len(used), step)
        return random.choice([seed for seed in seeds if seed not in used])
