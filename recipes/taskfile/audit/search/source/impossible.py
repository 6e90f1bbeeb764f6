"""Tests that no work can pass, each with the reason."""

from __future__ import annotations

import ast
import contextlib
import re
from collections.abc import Callable
from typing import Any

from ..formats.patterns import matches_nothing, needs_other_case
from ..running.rewrite import SEARCHES, called_name

Resolve = Callable[[ast.expr], ast.expr]
Assumption = tuple[ast.expr, bool]
"""A test, and the way that it must go."""

KEEP_CASE = ("strip", "lstrip", "rstrip", "split", "splitlines", "set", "list", "sorted")
TEXT_CALLS = (
    "str", "strip", "lstrip", "rstrip", "lower", "upper", "casefold", "read_text", "group", "join",
    "hexdigest",
)  # fmt: skip
FAMILIES: dict[type, str] = {
    str: "text", bytes: "bytes", int: "a number", float: "a number", bool: "a number",
    list: "a list", tuple: "a tuple", set: "a set", frozenset: "a set", dict: "a dict",
    type(len): "a method",
}  # fmt: skip
NOT_PARSED = ("bytes", "a tuple", "a set", "a method")
DIGEST_LENGTHS = {"md5": 32, "sha1": 40, "sha256": 64, "sha512": 128}
ONE_CLASS = re.compile(r"(?:\\[dDsSwW]|\[[^\]]+\]|[^\\\w])[+*]?")
COMPARE: dict[type, Callable[[Any, Any], bool]] = {
    ast.Eq: lambda a, b: a == b, ast.NotEq: lambda a, b: a != b, ast.Lt: lambda a, b: a < b,
    ast.LtE: lambda a, b: a <= b, ast.Gt: lambda a, b: a > b, ast.GtE: lambda a, b: a >= b,
}  # fmt: skip


def shown(node: ast.AST) -> str:
    text = ast.unparse(node)
    return f"`{text if len(text) <= 70 else text[:69] + '…'}`"


def constant(node: ast.expr, resolve: Resolve) -> Any:
    """The text or number that the node always is, or None."""
    node = resolve(node)
    if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.USub):
        inner = constant(node.operand, resolve)
        return -inner if isinstance(inner, (int, float)) else None
    return node.value if isinstance(node, ast.Constant) else None


def _inner(call: ast.Call) -> ast.expr | None:
    return call.func.value if isinstance(call.func, ast.Attribute) else next(iter(call.args), None)


def _case(node: ast.expr | None, resolve: Resolve) -> str:
    """`lower` or `upper` if all of the text was put into that case."""
    node = node and resolve(node)
    if isinstance(node, (ast.ListComp, ast.SetComp)):
        return _case(node.elt, resolve)
    if not isinstance(node, ast.Call):
        return ""
    name = called_name(node)
    if name in ("lower", "casefold", "upper"):
        return "upper" if name == "upper" else "lower"
    return _case(_inner(node), resolve) if name in KEEP_CASE else ""


def _removed(value: str, node: ast.expr, resolve: Resolve) -> str:
    """A character of the value that was taken out of all of the text."""
    call = resolve(node)
    if not isinstance(call, ast.Call) or not (inner := _inner(call)):
        return ""
    name, given = called_name(call), [constant(each, resolve) for each in call.args]
    if name in ("strip", "lstrip", "rstrip"):
        return _removed(value, inner, resolve)
    if name in ("lower", "upper", "casefold"):
        found = _removed(value, inner, resolve)
        return "" if found.isalpha() else found
    if call.keywords or given[1:2] != [""] or not isinstance(old := given[0], str):
        return ""
    if name == "replace" and len(given) == 2:
        return old if len(old) == 1 and old in value else _removed(value, inner, resolve)
    if ast.unparse(call.func) == "re.sub" and len(given) == 3 and ONE_CLASS.fullmatch(old):
        with contextlib.suppress(re.error):
            return next((each for each in value if re.fullmatch(old, each)), "")
    return ""


def never_matches(
    test: ast.Compare,
    members: list[ast.expr],
    types: set[tuple[type, type]],
    parses: bool,
    resolve: Resolve,
) -> str:
    """Why one side is never in the other or equal to it, or why a search never gives a match.

    `members` are those of the right side, if it is a literal collection.
    """
    left, operator, right = test.left, test.ops[0], test.comparators[0]
    if isinstance(operator, (ast.In, ast.NotIn)):
        options = [never_holds(each, left, "equals", resolve) for each in members]
        among = options[0] if options and all(options) else ""
        return never_holds(left, right, "in", resolve) or among
    if isinstance(operator, (ast.Eq, ast.NotEq)):
        return (
            never_holds(right, left, "equals", resolve)
            or never_holds(left, right, "equals", resolve)
            or _never_sorted(left, right, resolve)
            or _never_sorted(right, left, resolve)
            or never_equal(test, types, parses, resolve)
        )
    is_none = isinstance(right, ast.Constant) and right.value is None
    if isinstance(operator, (ast.Is, ast.IsNot)) and is_none:
        searched = resolve(left)
        return never_found(searched, resolve) if isinstance(searched, ast.Call) else ""
    return ""


def _never_sorted(found: ast.expr, wanted: ast.expr, resolve: Resolve) -> str:
    call, listed = resolve(found), resolve(wanted)
    if not (isinstance(call, ast.Call) and called_name(call) == "sorted" and not call.keywords):
        return ""
    with contextlib.suppress(ValueError, TypeError):
        if isinstance(listed, ast.List) and (values := ast.literal_eval(listed)) != sorted(values):
            return f"a sorted list never equals {shown(listed)}, which is out of order"
    return ""


def never_holds(wanted: ast.expr, text: ast.expr, how: str, resolve: Resolve) -> str:
    """Why `text` can't have the constant. `how` is in, equals, startswith or endswith."""
    value, made = constant(wanted, resolve), resolve(text)
    name = called_name(made)
    if how == "equals" and ast.unparse(resolve(wanted)) in ("float('nan')", "math.nan"):
        return "nothing equals NaN"
    if not isinstance(made, (ast.Call, ast.ListComp, ast.SetComp)):
        return ""
    given = made.args if isinstance(made, ast.Call) else []
    if isinstance(value, float) and how == "equals" and name == "round":
        digits = constant(given[1], resolve) if given[1:] else 0
        if isinstance(digits, int) and round(value, digits) != value:
            return f"a number rounded to {digits} places never equals {value}"
    if not isinstance(value, str):
        return ""
    if name == "type" and how == "equals" and isinstance(getattr(made, "func", None), ast.Name):
        return f"a type never equals the text {value!r}"
    case = _case(made, resolve)
    if case and value != getattr(value, case)():
        return f"{value!r} is sought in text that was put into {case} case"
    if removed := _removed(value, made, resolve):
        return f"{value!r} is sought in text from which every {removed!r} was removed"
    ends = {"equals": value[:1] + value[-1:], "startswith": value[:1], "endswith": value[-1:]}
    if name == "strip" and not given and any(map(str.isspace, ends.get(how, ""))):
        return f"{value!r} is compared with text that was stripped of white space"
    if name == "split" and not given and how == "in" and len(value.split()) > 1:
        return f"{value!r} is sought among single words"
    if name == "hexdigest" and how == "equals" and isinstance(made, ast.Call):
        length = DIGEST_LENGTHS.get(called_name(resolve(_inner(made) or made)))
        if length and not re.fullmatch(f"[0-9a-f]{{{length}}}", value):
            return f"such a digest is {length} lower-case hex digits, and the wanted one is not"
    return ""


def never_found(call: ast.Call, resolve: Resolve) -> str:
    """Why a search by a pattern, a prefix or a suffix must fail."""
    name, owner = called_name(call), _inner(call)
    if not (call.args and owner and isinstance(call.func, ast.Attribute)):
        return ""
    if name in ("startswith", "endswith"):
        return never_holds(call.args[0], owner, name, resolve)
    if name not in SEARCHES or name == "finditer":
        return ""
    compiled = resolve(owner)
    if isinstance(compiled, ast.Call) and called_name(compiled) == "compile" and compiled.args:
        written, text, flags = (
            compiled.args[0],
            call.args[0],
            [*compiled.args[1:], *compiled.keywords],
        )
    elif ast.unparse(owner) == "re" and len(call.args) > 1:
        written, text, flags = call.args[0], call.args[1], [*call.args[2:], *call.keywords]
    else:
        return ""
    names = re.findall(
        r"[\w.]+", " ".join(ast.unparse(each) for each in flags).replace("flags=", "")
    )
    if not isinstance(pattern := constant(written, resolve), str):
        return ""
    if not all(each.startswith("re.") and hasattr(re, each[3:]) for each in names):
        return ""
    value = sum({int(getattr(re, each[3:])) for each in names})
    if matches_nothing(pattern, value):
        return f"the pattern {pattern!r} matches no text"
    case = _case(text, resolve)
    if case and needs_other_case(pattern, value, case == "lower"):
        return f"the pattern {pattern!r} is sought in text that was put into {case} case"
    return ""


def never_equal(
    test: ast.Compare, types: set[tuple[type, type]], parses: bool, resolve: Resolve
) -> str:
    """Why the types that a comparison was seen to have can't be made to agree.

    `parses` says that the grader reads a format in which the work chooses a value's type.
    """
    sides = (test.left, test.comparators[0])
    if any(called_name(resolve(each)) in ("sort", "reverse") for each in sides):
        return f"{shown(test)} compares None, which sort() and reverse() give"
    seen = {(FAMILIES.get(a), FAMILIES.get(b)) for a, b in types if type(None) not in (a, b)}
    if len(seen) != 1:
        return ""
    families = seen.pop()
    if None in families or families[0] == families[1]:
        return ""
    fixed = [_has_fixed_type(resolve(each)) for each in sides]
    if not any(fixed) and "a method" not in families:
        return ""
    if all(fixed) or any(each in NOT_PARSED for each in families):
        return f"{shown(test)} compares {families[0]} with {families[1]}"
    is_cell = any(
        isinstance(each, ast.Subscript) or called_name(each) == "get"
        for each in map(resolve, sides)
    )
    if not parses and is_cell and families[fixed.index(False)] == "text":
        return f"{shown(test)} compares {families[0]} with {families[1]}"
    return ""


def _has_fixed_type(node: ast.expr) -> bool:
    literals = (ast.Constant, ast.List, ast.Tuple, ast.Set, ast.Dict, ast.ListComp, ast.SetComp)
    makers = ("int", "float", "len", "sorted", "list", "set", "tuple", "split", "splitlines")
    return isinstance(node, literals) or called_name(node) in (*TEXT_CALLS, *makers, "read_bytes")
