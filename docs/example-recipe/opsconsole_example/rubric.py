"""The grader. Each check gives a value from 0 to 1 and, below 1, says what to do."""

from opsconsole_example.timings import mean_times
from recipes.api import Criterion, Finding, Results, Rubric


def true_means(results: Results) -> dict[str, float]:
    log = results.workspace.root / "access.txt"
    return mean_times(log.read_text(errors="replace")) if log.is_file() else {}


def means(results: Results) -> Finding:
    if not results.exists("means.txt"):
        return Finding(0, results.why_missing("means.txt"))
    found, wanted = mean_times(results.text("means.txt", "replace")), true_means(results)
    if not wanted:
        return Finding(0, "access.txt has no line of the form `PATH MILLISECONDS`.")
    wrong = [path for path in wanted if abs(found.get(path, -1) - wanted[path]) > 0.1]
    return Finding(1 - len(wrong) / len(wanted), f"Missing or wrong: {', '.join(wrong)}.")


def slowest(results: Results) -> Finding:
    if not results.exists("slowest.txt"):
        return Finding(0, results.why_missing("slowest.txt"))
    picked, wanted = results.text("slowest.txt", "replace").strip(), true_means(results)
    if picked in wanted and wanted[picked] == max(wanted.values()):
        return Finding(1)
    return Finding(0, f"{picked} does not have the highest mean.")


def report(results: Results) -> Finding:
    if not results.exists("report.md"):
        return Finding(0, results.why_missing("report.md"))
    picked = results.text("slowest.txt", "replace").strip()
    if picked and picked in results.text("report.md", "replace"):
        return Finding(1)
    return Finding(0.5, "report.md does not name the endpoint in slowest.txt.")


RUBRIC = Rubric(
    "example",
    checks={"means": means, "slowest": slowest, "report": report},
    criteria=(
        Criterion(1, "Every endpoint has its mean", step="measure", keys=("means",)),
        Criterion(2, "The slowest one is named", step="pick", keys=("slowest",)),
        Criterion(3, "The report names it", step="report", keys=("report",)),
    ),
)
