"""What the rubric misses. These findings are warnings, and never change the score."""

from collections.abc import Iterator

from opsconsole_example.timings import mean_times
from recipes.api import Evidence, Flaw, Verifier


def no_invented_endpoints(evidence: Evidence) -> Iterator[Flaw]:
    logged = mean_times(evidence.input("access.txt"))
    for path in mean_times(evidence.text("means.txt") or ""):
        if path not in logged:
            yield Flaw("means.txt", f"{path} is not in access.txt.")


VERIFIER = Verifier(checks=[no_invented_endpoints], files=["means.txt", "slowest.txt", "report.md"])
