"""The lines of a text plan, as the keys and values that EXPLAIN's JSON has for them."""

import re
from typing import Any

from recipes.postgres.plans.model import AGGREGATES, Details

NUMBER = r"\d{1,110}(?:\.\d{1,20})?"
NAME = r'(?:"(?:[^"]|"")*+"|[^\s".]++)'
COSTS = re.compile(rf"\(cost=({NUMBER})\.\.({NUMBER}) +rows=({NUMBER}) +width=(\d{{1,20}})\)")
ACTUAL = re.compile(
    rf"actual (?:time=({NUMBER})\.\.({NUMBER}) +)?rows=({NUMBER}) +loops=({NUMBER})(?:\)|$)"
)
FIGURES = re.compile(r"\((?:cost=|actual (?:time|rows)=|never executed\))")
COST_KEYS = ("Startup Cost", "Total Cost", "Plan Rows", "Plan Width")
ACTUAL_KEYS = ("Actual Startup Time", "Actual Total Time", "Actual Rows", "Actual Loops")
HEADING = re.compile(
    rf"""(?P<parallel>Parallel\ )? (?P<async>Async\ )? (?:(?P<mode>Partial|Finalize)\ )?
    (?P<type>[A-Z][A-Za-z]*+(?:\ (?!Backward)[A-Z][A-Za-z]*+){{0,5}})
    (?P<backward>\ Backward)? (?:\ \((?P<provider>[^()]*+)\))?
    (?:\ using\ (?P<index><\d+>\S++|{NAME}))?
    (?:\ on\ (?:(?P<schema>{NAME})\.)?(?P<name>{NAME})(?:\ (?P<alias>{NAME}))?)?""",
    re.VERBOSE,
)
JOIN = re.compile(r"(Nested Loop|Hash|Merge)(?: (.+))? Join|(Nested Loop)")
WRITES = ("Insert", "Update", "Delete", "Merge")
STRATEGIES = {"Aggregate": "Plain"} | {name: strategy for strategy, name in AGGREGATES.items()}
# What the name after "on" is, where it is not a relation.
SOURCES = {
    "CTE Scan": "CTE Name",
    "WorkTable Scan": "CTE Name",
    "Function Scan": "Function Name",
    "Table Function Scan": "Table Function Name",
    "Named Tuplestore Scan": "Tuplestore Name",
    "Subquery Scan": "Alias",
    "Values Scan": "Alias",
}
LISTS = (
    "Output",
    "Sort Key",
    "Group Key",
    "Presorted Key",
    "Params Evaluated",
    "Conflict Arbiter Indexes",
)
# Lines that hold several figures, by their first key, and the keys that JSON spells otherwise.
MULTI_VALUE_LINES = {
    "Buckets": {
        "Buckets": "Hash Buckets",
        "Batches": "Hash Batches",
        "Memory Usage": "Peak Memory Usage",
    },
    "Batches": {"Batches": "HashAgg Batches", "Memory Usage": "Peak Memory Usage"},
    "Hits": {key: f"Cache {key}" for key in ("Hits", "Misses", "Evictions", "Overflows")}
    | {"Memory Usage": "Peak Memory Usage"},
    "Storage": {},
}
MULTI_VALUE_LINES["Planned Partitions"] = MULTI_VALUE_LINES["Batches"]
SORTED_GROUPS = re.compile(r"(\d{1,20})  Sort Methods?: ([^:]+?)  ")
JIT_PHASE = re.compile(rf"(?:^|, )(\w+) ({NUMBER}) ms")
PIECE = re.compile(r"""'[^']*+'?|"[^"]*+"?|[(\[]|[)\]]|, """)


def number(text: str) -> float:
    return float(text) if "." in text else int(text)


def node_fields(line: str) -> Details | None:
    """A node's own line, without its arrow. None if it is not one, or not all of one."""
    figures = FIGURES.search(line)
    heading = (line[: figures.start()] if figures else line).strip()
    if parts := HEADING.fullmatch(heading):
        fields = _heading(parts)
    elif figures and heading and ": " not in heading:
        fields = {"Node Type": heading}  # from an extension or a fork
    else:
        return None
    if not figures:
        return fields
    rest = line[figures.start() :]
    if costs := COSTS.search(rest):
        fields |= zip(COST_KEYS, map(number, costs.groups()), strict=True)
        rest = rest[costs.end() :]
    if "(never executed)" in rest:
        return fields | {"Actual Rows": 0, "Actual Loops": 0}
    if not rest.strip():
        return fields
    return fields | ran if ")" in rest and (ran := _actual(rest)) else None


def _actual(text: str) -> Details:
    found = ACTUAL.search(text)
    pairs = zip(ACTUAL_KEYS, found.groups(), strict=True) if found else ()
    return {key: number(value) for key, value in pairs if value}


def _heading(parts: re.Match[str]) -> Details:
    fields = _type(parts["type"])
    kind = fields["Node Type"]
    fields["Parallel Aware"] = bool(parts["parallel"])
    if parts["async"]:
        fields["Async Capable"] = True
    if kind == "Aggregate":
        fields["Partial Mode"] = parts["mode"] or "Simple"
    if parts["provider"]:
        fields["Custom Plan Provider"] = parts["provider"]
    if parts["index"]:
        fields["Scan Direction"] = "Backward" if parts["backward"] else "Forward"
        fields["Index Name"] = _unquoted(parts["index"])
    if parts["name"] and kind == "Bitmap Index Scan":
        fields["Index Name"] = _unquoted(parts["name"])
    elif parts["name"]:
        fields[SOURCES.get(kind, "Relation Name")] = _unquoted(parts["name"])
        if parts["schema"]:
            fields["Schema"] = _unquoted(parts["schema"])
        fields["Alias"] = _unquoted(parts["alias"] or parts["name"])
    return fields


def _type(name: str) -> Details:
    first, _, rest = name.partition(" ")
    if name in STRATEGIES:
        return {"Node Type": "Aggregate", "Strategy": STRATEGIES[name]}
    if name in WRITES:
        return {"Node Type": "ModifyTable", "Operation": name}
    if first == "Foreign" and rest in (*WRITES, "Scan"):
        return {"Node Type": "Foreign Scan", "Operation": rest.replace("Scan", "Select")}
    if first in ("SetOp", "HashSetOp"):
        strategy = "Sorted" if first == "SetOp" else "Hashed"
        return {"Node Type": "SetOp", "Strategy": strategy, "Command": rest}
    if join := JOIN.fullmatch(name):
        method = f"{first} Join" if first in ("Hash", "Merge") else "Nested Loop"
        return {"Node Type": method, "Join Type": join[2] or "Inner"}
    return {"Node Type": name}


def _unquoted(name: str) -> str:
    return name[1:-1].replace('""', '"') if name.startswith('"') else name


def detail_fields(line: str) -> Details:
    """A line below a node, such as "Buffers: shared hit=3"."""
    if line.startswith("actual "):
        return _actual(line)
    key, colon, value = line.partition(": ")
    value = value.strip()
    if not colon:
        return {}
    if key == "Buffers":
        return _buffers(value)
    if key == "Timing":  # of JIT
        return {key: {name: float(ms) for name, ms in JIT_PHASE.findall(value[:500])}}
    if key == "Heap Blocks":
        return {f"{kind.title()} Heap Blocks": count for kind, count in _counts(value)}
    if key == "Sort Method" and (sort := re.fullmatch(r"(.{1,40}?) +(Memory|Disk): (.*)", value)):
        return {key: sort[1], "Sort Space Used": _value(sort[3]), "Sort Space Type": sort[2]}
    if key.endswith(" Groups") and (groups := SORTED_GROUPS.match(value)):
        return {key: _sorted_groups(groups, value)}
    if key in MULTI_VALUE_LINES:
        pairs = (part.strip().partition(": ") for part in line.split("  "))
        return {
            MULTI_VALUE_LINES[key].get(name, name): _value(amount.partition(" (originally")[0])
            for name, _, amount in pairs
            if amount
        }
    if key.endswith(("Filter", "Cond")) and not key.startswith("Rows"):
        return {key: value}
    return {key: _items(value) if key in LISTS else _value(value)}


def _value(text: str) -> Any:
    if amount := re.fullmatch(rf"({NUMBER})(?:kB| ms)?", text):
        return number(amount[1])
    return {"true": True, "false": False}.get(text, text)


def _counts(text: str) -> list[tuple[str, int]]:
    return [(name, int(count)) for name, count in re.findall(r"\b(\w++)=(\d{1,20})", text)]


def _buffers(text: str) -> Details:
    return {
        f"{part.partition(' ')[0].title()} {use.title()} Blocks": count
        for part in text.split(", ")[:3]
        for use, count in _counts(part[:200])
    }


def _sorted_groups(groups: re.Match[str], text: str) -> Details:
    """An Incremental Sort's "Full-sort Groups" or "Pre-sorted Groups"."""
    spaces = re.findall(r"Average (Memory|Disk): (\d{1,20})kB  Peak \1: (\d{1,20})kB", text)
    return {"Group Count": int(groups[1]), "Sort Methods Used": groups[2].split(", ")} | {
        f"Sort Space {kind}": {
            "Average Sort Space Used": int(mean),
            "Peak Sort Space Used": int(peak),
        }
        for kind, mean, peak in spaces
    }


def _items(text: str) -> list[str]:
    """Split at the commas that are outside brackets and quotes."""
    items, start, depth = [], 0, 0
    for piece in PIECE.finditer(text):
        depth += (piece[0] in "([") - (piece[0] in ")]")
        if piece[0] == ", " and depth == 0:
            items.append(text[start : piece.start()])
            start = piece.end()
    return [*items, text[start:]]
