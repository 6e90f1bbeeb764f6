"""The logs, the statistics and the screenshots."""

import re
from collections.abc import Iterator

from recipes.postgres import deliverables as task
from recipes.postgres.verify.plans import plan_summaries
from recipes.review.verify.evidence import Evidence
from recipes.review.verify.findings import Flaw
from recipes.review.verify.runner import listed
from recipes.review.verify.screenshots import screenshot_flaws

# A time of day, a date, or seconds since 1970.
TIMESTAMP = re.compile(r"\d[:时]\d\d|\d{8}|\d\d[-/.]\d\d?[-/.]\d\d")


def logs(evidence: Evidence) -> Iterator[Flaw]:
    for name in (task.START_LOG, task.READY_TIME, task.SCHEMA_LOG):
        if (text := evidence.text(name)) is None:
            continue
        if not re.search(r"\w", text):
            yield Flaw(name, "It is empty, so it shows nothing of what happened.")
        elif name == task.READY_TIME and not TIMESTAMP.search(text):
            yield Flaw(name, "It holds no date or time.")


def statistics(evidence: Evidence) -> Iterator[Flaw]:
    plans = plan_summaries(evidence, task.BASELINE).values()
    tables = sorted({table for plan in plans for table in plan.tables})
    for name in (task.TABLE_STATS, task.INDEX_STATS):
        if (text := evidence.text(name)) is None:
            continue
        if not re.search(r"\d", text):
            yield Flaw(name, "It has no figures. Save the query's rows, not only its header.")
        elif name == task.TABLE_STATS and tables and not any(table in text for table in tables):
            yield Flaw(name, f"It names none of the tables that the plans read: {listed(tables)}.")


def screenshot_names(evidence: Evidence) -> list[str]:
    return [name for name in evidence.names() if re.fullmatch(r"(?i)view_.*\.png", name)]


def screenshots(evidence: Evidence) -> Iterator[Flaw]:
    return screenshot_flaws(evidence, screenshot_names(evidence), full=True)
