"""optimization_plan.json: each entry follows from the plan that it cites."""

import json
import math
import os
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

from recipes.postgres import deliverables as task
from recipes.postgres.verify.ddl import Script, scripts
from recipes.postgres.verify.figures import figures
from recipes.postgres.verify.plan_summary import NodeSummary, PlanSummary
from recipes.postgres.verify.plans import plan_files, plan_summaries, query_id
from recipes.review.verify.evidence import Evidence
from recipes.review.verify.findings import Flaw
from recipes.review.verify.runner import listed

Entry = dict[str, Any]
MAX_ENTRIES = 1000
DDL = "proposed_index_ddl"
NOTE_FIELDS = ("note", "notes", "reason", "comment")
CITED = re.compile(r"""(?i)(?<![^\s,;"'(\[])[^\s,;"'()\[\]]{1,300}?\.(?:png|json|txt)\b""")


def _entries(evidence: Evidence) -> list[Entry]:
    """The entries, or none if the file is malformed: the checklist says how."""
    if (text := evidence.text(task.OPTIMIZATION_PLAN)) is None:
        return []
    try:
        given = json.loads(text)["queries"]
        return [each for each in given[:MAX_ENTRIES] if isinstance(each, dict)]
    except (ValueError, TypeError, KeyError, RecursionError):
        note = f'{task.OPTIMIZATION_PLAN} is not a JSON object with a list of "queries".'
        if note not in evidence.unchecked:
            evidence.unchecked.append(note)
        return []


def _field_text(value: object) -> str:
    """A field's text. Some write a list where there are several."""
    if isinstance(value, list):
        return "\n;".join(each for each in value if isinstance(each, str))
    return "" if value is None else str(value).strip()


def _label(entry: Entry) -> str:
    return query_id(entry.get("query_id")) or _field_text(entry.get("query_id"))[:40] or "An entry"


def _says_no_index_helps(entry: Entry) -> bool:
    has_note = any(_field_text(entry.get(key)) for key in NOTE_FIELDS)
    return has_note and not _field_text(entry.get(DDL))


def queries_without_index(evidence: Evidence) -> set[str]:
    """The queries whose entries say that no index helps."""
    return {_label(entry) for entry in _entries(evidence) if _says_no_index_helps(entry)}


def proposed(evidence: Evidence) -> list[tuple[Entry, Script]]:
    entries = [entry for entry in _entries(evidence) if _field_text(entry.get(DDL))]
    parsed = scripts(evidence, [_field_text(entry[DDL]) for entry in entries])
    return list(zip(entries, parsed, strict=True))


def from_plans(evidence: Evidence) -> Iterator[Flaw]:
    entries = _entries(evidence)
    plans = {plan.file: plan for plan in plan_summaries(evidence, task.BASELINE).values()}
    files = plan_files(evidence, task.BASELINE)
    missing: list[str] = []
    for entry in entries:
        label = _label(entry)
        cited = _cited(entry.get("evidence_explain_json"))
        screenshots = _cited(entry.get("evidence_screenshot"))
        absent = [name for name in (*cited, *screenshots) if not _exists(evidence, name)]
        missing += absent
        faults = list(_missing_fields(entry, screenshots))
        own = files.get(label)
        if "evidence_explain_json" in entry and not faults and not set(cited) & set(absent):
            if not set(cited) & ({own} if own else set(files.values())):
                citation = _field_text(entry["evidence_explain_json"])[:80]
                faults.append(f"cites {citation}, which is not its baseline plan")
            elif plan := plans.get(own or cited[0]):
                faults += _contradictions(entry, plan)
        yield from (Flaw(task.OPTIMIZATION_PLAN, f"{label} {fault}.") for fault in faults)
    if missing:
        yield Flaw(task.OPTIMIZATION_PLAN, f"It cites what is not in results/: {listed(missing)}.")
    counts = Counter(map(_label, entries))
    repeated = [label for label, count in counts.items() if count > 1 and label in files]
    left_out = [id for id in files if id not in counts]
    if repeated and left_out and len(entries) >= len(task.GRADED_QUERIES):
        problem = f"It repeats {listed(repeated)} and has no entry for {listed(left_out)}."
        yield Flaw(task.OPTIMIZATION_PLAN, problem)


def _cited(value: object) -> list[str]:
    """Names under results/, from paths that may start anywhere above it."""
    text = _field_text(value)[:2000].replace("\\", "/")
    paths = CITED.findall(re.sub(r"^[^,;]*results/", "", text))
    return [path.rpartition("results/")[2].removeprefix("./") for path in paths]


def _exists(evidence: Evidence, name: str) -> bool:
    inside = not name.startswith("/") and ".." not in name.split("/")
    return inside and os.path.isfile(evidence.results.path(name))


def _missing_fields(entry: Entry, screenshots: list[str]) -> Iterator[str]:
    optional = (DDL, "expected_node_after") if _says_no_index_helps(entry) else ()
    fields = [key for key in task.ENTRY_FIELDS if key in entry and key not in optional]
    # A query that reads no table has none to name; `_contradictions` checks that.
    empty = [key for key in fields if key != "bottleneck_table" and not _field_text(entry[key])]
    if empty:
        yield f"has nothing in {listed(empty, 8)}"
        return
    if "evidence_screenshot" in fields and not any(n.lower().endswith(".png") for n in screenshots):
        yield f"cites {_field_text(entry['evidence_screenshot'])[:80]}, which is no screenshot"
    expected = _field_text(entry.get("expected_node_after"))
    if "expected_node_after" in fields and not re.search("(?i)index|bitmap", expected):
        yield f"expects {expected[:40]} after the change, which is no index scan"


def _contradictions(entry: Entry, plan: PlanSummary) -> Iterator[str]:
    if not entry.keys() >= set(task.ENTRY_FIELDS[1:4]):
        return
    kind, table, rows = (_field_text(entry[key])[:200] for key in task.ENTRY_FIELDS[1:4])
    nodes = [n for n, node in enumerate(plan.nodes) if _has_type(node, kind)]
    if not nodes:
        kinds = listed((node.node_type for node in plan.nodes), 8)
        yield f"names a {kind}, but {plan.file} has only {kinds}"
        return
    named = [n for n, node in enumerate(plan.nodes) if _has_name(node, table)] or _partitions(plan)
    over = [plan.nodes[n] for n in nodes if _reads_table(plan, n, named)]
    if not over:
        yield f"names the table {table or 'null'}, but no {kind} node of {plan.file} reads it"
    elif not any(_has_row_count(node, rows) for node in over):
        seen = listed(
            f"{n.rows:,.10g} × {n.loops:,} loops" if n.loops > 1 else f"{n.rows:,.10g}"
            for n in over
        )
        yield f"observed {rows} rows, but for {kind} on {table}, {plan.file} has {seen}"


def _has_type(node: NodeSummary, kind: str) -> bool:
    def plain(words: str) -> str:
        return re.sub(r"[^a-z]| on .*", "", words.lower())

    names = ("other", plain(node.node_type), plain(node.operation))
    return plain(kind) in names or (plain(kind), node.node_type) == ("sort", "Incremental Sort")


def _has_name(node: NodeSummary, table: str) -> bool:
    """By name or alias, with or without its schema, among others, or by its partitions' parent."""
    names = {name.lower() for name in (node.relation, node.alias) if name}
    words = {table.lower(), *re.findall(r'[^\s,+/&."()]+|(?<=")[^"]+(?=")', table.lower())}
    if words & names or table.lower().partition(".")[2] in names:
        return True
    # Postgres gives each partition the parent's alias with a number.
    numbered = re.fullmatch(r"(.+)_\d+", node.alias.lower())
    stems = (f"{word}_" for word in words)
    return bool(numbered and (numbered[1] in words or node.relation.lower().startswith((*stems,))))


def _partitions(plan: PlanSummary) -> list[int]:
    """A plan does not name their parent, so they may be any table that it does not mention."""
    appends = [(at, node) for at, node in enumerate(plan.nodes) if "Append" in node.node_type]
    below = (n for at, node in appends for n in range(at, at + node.size))
    return [n for n in below if re.fullmatch(r".+_\d+", plan.nodes[n].alias)]


def _reads_table(plan: PlanSummary, at: int, named: list[int]) -> bool:
    """Whether the node reads the table, itself or through those below it."""
    node = plan.nodes[at]
    if node.relation:
        return at in named
    if any(at <= n < at + node.size for n in named):
        return True
    # A scan of a CTE or a function has no table below it, so any of the plan's will do.
    tableless = not any(each.relation for each in plan.nodes[at : at + node.size])
    return tableless and (bool(named) or not plan.tables)


def _has_row_count(node: NodeSummary, written: str) -> bool:
    """The rows that it gave or that it read, for each loop or in all."""
    if written.startswith("-") or not (figure := next(figures(written), None)):
        return False
    return any(
        math.floor(count) <= value <= math.ceil(count)
        for rows in (node.rows, node.rows + node.discarded)
        for count in (rows, rows * node.loops)
        for value, _ in figure.values
    )


def proposals(evidence: Evidence) -> Iterator[Flaw]:
    plans = plan_summaries(evidence, task.BASELINE)
    for entry, script in proposed(evidence):
        label = _label(entry)
        if script.errors:
            yield Flaw(task.OPTIMIZATION_PLAN, f"In {label}'s {DDL}, {script.errors[0]}")
        elif not script.indexes:
            yield Flaw(task.OPTIMIZATION_PLAN, f"{label}'s {DDL} has no CREATE INDEX statement.")
        elif (plan := plans.get(label)) and not any("Append" in s.node_type for s in plan.nodes):
            # A partition is often named after its parent, and may be the only one that is read.
            tables = tuple(each.table for each in script.indexes)
            if not any(read.startswith(tables) for read in plan.tables):
                problem = f"{label} proposes to index {listed(tables)}, which it does not read."
                yield Flaw(task.OPTIMIZATION_PLAN, problem)
