"""The topics of `opsconsole practice pyspy`."""

from contextlib import ExitStack

from recipes.pyspy.practice.templates import topics
from recipes.review.practice.model import Environment, Practice


def _scratch(cleanup: ExitStack) -> Environment:
    from recipes.pyspy.practice.checker import ScratchEnvironment

    return ScratchEnvironment(cleanup)


PRACTICE = Practice(
    title="Python practice",
    topics=topics(),
    environment=_scratch,
    language="python",
    instructions="Change the program in any way, with the standard library alone. An answer is "
    "the whole program, and it must print the same.",
    evidence="profile",
    background_title="Input",
    edits_code=True,
)
