"""What a finished hands-free run must score."""

from tests.conftest import SHARED
from tests.support import reference
from tests.support.running import Command

NOT_SHARES = {"overall_score": 0.6, "names_matched": 3}


def assert_full_marks(recipe, root):
    """1.0 on every check and 0.60 overall, by the checklist and by the reference grader."""
    graded = [Command().json("check", recipe, "-w", root)["scores"]]
    if SHARED.is_dir():
        graded.append(reference.grade(recipe, root))
    for scores in graded:
        scores.pop("flame_size_bytes", None)
        assert len(scores) > 5
        assert scores == {key: NOT_SHARES.get(key, 1.0) for key in scores}
