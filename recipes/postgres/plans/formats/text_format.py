"""EXPLAIN's default format, in which indentation gives the tree."""

import re
from collections.abc import Iterator

from recipes.postgres.plans.formats.errors import check_limits, not_a_plan, truncated
from recipes.postgres.plans.formats.text_fields import (
    FIGURES,
    NUMBER,
    detail_fields,
    node_fields,
    number,
)
from recipes.postgres.plans.model import Details, Node, Plan

# How many inputs a node can't be without. A plan that was cut between two lines fails this.
INPUTS = dict.fromkeys(
    ("Nested Loop", "Hash Join", "Merge Join", "Recursive Union", "BitmapAnd", "BitmapOr"), 2
) | dict.fromkeys(
    (
        "Aggregate", "Bitmap Heap Scan", "Gather", "Gather Merge", "Group", "Hash",
        "Incremental Sort", "Limit", "LockRows", "Materialize", "Memoize", "ModifyTable",
        "ProjectSet", "SetOp", "Sort", "Subquery Scan", "Unique", "WindowAgg",
    ),
    1,
)  # fmt: skip
SUBPLAN = re.compile(r"(?:InitPlan|SubPlan)(?: \w+)?(?: \(returns [$\d,]+\))?|CTE .+")
WORKER = re.compile(r"Worker (\d{1,9}): *(.*)")
SUMMARY = re.compile(
    r"(?:(?:Planning|Execution) [Tt]ime|Total runtime|Planning|JIT|Settings|Serialization"
    r"|Query Identifier):|Trigger "
)
CUT_SUMMARIES = {
    line[:end]
    for line in ("planning time", "execution time", "total runtime")
    for end in range(1, len(line) + 1)
}
TIME = re.compile(rf"(Planning|Execution|Total) (?:[Tt]ime|runtime): +({NUMBER}) ms")
TRIGGER = re.compile(rf"Trigger (.+): (?:time=({NUMBER}) )?calls=({NUMBER})")
FIGURED_LINE = re.compile(rf"\n *+(?:[^\n'(]++|\()*?{FIGURES.pattern}")  # outside any literal
ROW_COUNT = re.compile(r"\(\d+ [^()]+\)")
QUOTED = re.compile(r"""'[^']*+'|"[^"]*+\"""")


def text_plans(text: str) -> Iterator[Plan]:
    """Each plan in the text. Prompts, SQL and prose around them are passed over."""
    # Mail programs break a long line, most often before its figures.
    text = re.sub(r"\n *+(?=\((?:cost=|actual ))", " ", text)
    has_figures = FIGURED_LINE.search(f"\n{text}") is not None
    builder: _PlanBuilder | None = None
    nodes = 0
    for line_number, line in enumerate(text.split("\n"), 1):
        line = line.expandtabs() if line.startswith("\t") else line
        content = line.strip()
        if not content:
            continue
        indent = len(line) - len(line.lstrip())
        if builder and builder.continues_literal(line):
            continue
        if content.startswith("->"):
            if builder and not builder.tree_ended:
                nodes += 1
                builder.add_node(indent, content[2:].strip(), line_number)
                check_limits(len(builder.open), nodes)
            elif FIGURES.search(content):
                raise truncated(f"line {line_number} is a node whose parent is missing")
        elif (not builder or indent <= builder.margin + 1) and (top := _top(content, has_figures)):
            if builder:
                yield builder.finish()
            builder = _PlanBuilder(Node(top), indent)
            nodes += 1
            check_limits(1, nodes)
        elif builder:
            builder.add_line(indent, content)
        elif "(cost=" in content and content.count("(") > content.count(")"):
            raise truncated(f"line {line_number} ends within a node's figures")
    if builder:
        yield builder.finish()


def _top(content: str, has_figures: bool) -> Details | None:
    if has_figures:
        return node_fields(content) if FIGURES.search(content) else None
    # With COSTS OFF, only its name tells a node from prose.
    fields = node_fields(content)
    kind = fields["Node Type"] if fields else ""
    known = kind in INPUTS or kind in ("Result", "Append", "Merge Append") or kind.endswith(" Scan")
    return fields if known else None


class _PlanBuilder:
    """Builds one plan, a line at a time."""

    def __init__(self, root: Node, margin: int) -> None:
        self.plan = Plan(root)
        self.margin = margin
        self.open = [(-1, root)]  # from the root to the last node, with the column of each arrow
        self.tree_ended = False
        self._section: Details | None = None  # of the summary: Planning or JIT
        self._worker: tuple[int, Details] | None = None
        self._subplan: tuple[int, str] | None = None
        self._literal: list[str] = []  # the lines of a detail whose quote is still open
        self._last = ""
        self._counted = False

    def continues_literal(self, line: str) -> bool:
        if not self._literal:
            return False
        # Some clients shorten long lines, and so leave a quote open for good.
        ended = bool(SUMMARY.match(line.lstrip()) or ("->  " in line and FIGURES.search(line)))
        if not ended:
            self._literal.append(line)
        if ended or line.count("'") % 2:
            self._last = "\n".join(self._literal).rstrip()
            self.open[-1][1].details |= detail_fields(self._last)
            self._literal = []
        return not ended

    def add_node(self, column: int, content: str, line_number: int) -> None:
        fields = node_fields(content)
        if fields is None:
            if content.count("(") > content.count(")") or not FIGURES.search(content):
                raise truncated(f"line {line_number} ends within a node")
            raise not_a_plan(f"Line {line_number} is not a node as EXPLAIN prints one.")
        column_of_parent, name = self._subplan or (column, "")
        while self.open[-1][0] >= column_of_parent:
            self.open.pop()
        if name:
            role = "SubPlan" if name.startswith("SubPlan") else "InitPlan"
            fields |= {"Parent Relationship": role, "Subplan Name": name}
        node = Node(fields)
        self.open[-1][1].children.append(node)
        self.open.append((column, node))
        self._worker = self._subplan = None
        self._last = ""

    def add_line(self, indent: int, content: str) -> None:
        details = self.open[-1][1].details
        if self._worker and indent > self._worker[0]:
            self._worker[1].update(detail_fields(content))
            return
        self._worker = None
        if content.lower() in CUT_SUMMARIES:
            self._last = content
        elif ROW_COUNT.fullmatch(content):
            self._counted, self._last = True, ""
        elif SUMMARY.match(content) or self.tree_ended:
            self._add_summary(indent, content)
        elif indent <= self.margin:
            return
        elif SUBPLAN.fullmatch(content):
            self._subplan = (indent, content)
        elif worker := WORKER.fullmatch(content):
            self._worker = (indent, {"Worker Number": int(worker[1]), **detail_fields(worker[2])})
            if isinstance(workers := details.setdefault("Workers", []), list):
                workers.append(self._worker[1])
        elif "'" in QUOTED.sub("", content):
            self._literal = [content]
        else:
            details |= detail_fields(content)
            self._last = content

    def _add_summary(self, indent: int, content: str) -> None:
        details = self.plan.details
        if not SUMMARY.match(content):
            if self._section is not None and indent > self.margin + 1:
                self._section |= detail_fields(content)
            return
        self.tree_ended, self._section, self._last = True, None, ""
        if time := TIME.match(content):
            details["Planning Time" if time[1] == "Planning" else "Execution Time"] = float(time[2])
        elif trigger := TRIGGER.fullmatch(content):
            entry = {"Trigger Name": trigger[1], "Calls": number(trigger[3])}
            entry |= {"Time": float(trigger[2])} if trigger[2] else {}
            details.setdefault("Triggers", []).append(entry)
        elif content in ("Planning:", "JIT:"):
            self._section = details[content[:-1]] = {}
        elif content.startswith(("Settings", "Serialization", "Query Identifier")):
            details |= detail_fields(content)
        else:
            raise truncated("its summary ends within a line")

    def finish(self) -> Plan:
        plan = self.plan
        if sign := self._truncation_reason():
            raise truncated(sign)
        timed = any("Actual Total Time" in node.details for node in plan.nodes)
        for node in plan.nodes:
            if timed and node.loops == 0:
                node.details |= {"Actual Startup Time": 0.0, "Actual Total Time": 0.0}
            members = node.node_type in ("Append", "Merge Append", "BitmapAnd", "BitmapOr")
            for index, child in enumerate(node.inputs):
                role = "Subquery" if node.node_type == "Subquery Scan" else "Outer"
                role = "Member" if members else "Inner" if index else role
                child.details["Parent Relationship"] = role
        return plan

    def _truncation_reason(self) -> str | None:
        plan = self.plan
        if self._literal or self._subplan:
            return "it ends within a node"
        bare = QUOTED.sub("", self._last)
        unclosed = bare.count("(") > bare.count(")") or bare.endswith(("=", ","))
        if self._last and (": " not in bare or unclosed):
            return "its last line is incomplete"
        for node in plan.nodes:
            if len(node.inputs) < INPUTS.get(node.node_type, 0):
                return f"a {node.operation} lacks an input"
            for key, what in (("Actual Loops", "actual figures"), ("Total Cost", "costs")):
                if key in plan.root.details and key not in node.details:
                    return f"a {node.operation} lacks its {what}"
        if plan.root.loops is None or plan.execution_time_ms is not None or self._counted:
            return None
        return (
            "it has no Execution Time"
            if plan.planning_time_ms is not None
            else _missing_branch(plan)
        )


def _missing_branch(plan: Plan) -> str | None:
    """Signs that a tree which came without its summary was cut at the end of a branch."""
    printed = {node.subplan_name for node in plan.nodes}
    for node in plan.nodes:
        for name in re.findall(r"SubPlan \d+", " ".join(map(str, node.details.values()))):
            if name not in printed:
                return f"{name} is missing"
        # Each count is rounded, by up to half a row in each loop.
        given = sum((child.rows_kept or 0) + (child.loops or 0) for child in node.inputs)
        if node.node_type == "Append" and (node.rows_kept or 0) > given + (node.loops or 0):
            return "an Append has more rows than its inputs gave"
    return None
