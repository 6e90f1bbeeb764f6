"""What the grader misses. None of it changes the score."""

from functools import lru_cache
from pathlib import Path

from recipes.core.grading.results import Results
from recipes.core.system.problems import BadInput
from recipes.pyspy import deliverables as task
from recipes.pyspy.hotspots import hotspots_line
from recipes.pyspy.profiles.model import Profile
from recipes.pyspy.rubric.checks import report_text

PNG = b"\x89PNG\r\n\x1a\n"


def about_files(results: Results) -> list[str]:
    remarks = []
    if results.exists(task.PROFILE):
        path = results.path(task.PROFILE)
        profile = _profile(path, path.stat().st_ctime_ns, path.stat().st_size)
        if isinstance(profile, str):
            remarks.append(f"{profile} The grader checks only its size. Record it again.")
        elif faults := hotspots_line.mismatches(report_text(results), profile):
            remarks.append(f"{' '.join(faults)} The grader doesn't check this. Correct the report.")
    if (picture := results.data(task.PICTURE)) and not picture.startswith(PNG):
        remarks.append(
            f"{task.PICTURE} is not a PNG. The grader checks only its size, but a judge looks at "
            "it. Capture it again."
        )
    return remarks


@lru_cache(maxsize=1)
def _profile(path: Path, changed: int, size: int) -> Profile | str:
    """The profile, or why it can't be read. The console scores again on every change."""
    from recipes.pyspy.profiles.reader import read_profile

    try:
        return read_profile(path)
    except BadInput as problem:
        return problem.cause.replace(str(path), path.name)
