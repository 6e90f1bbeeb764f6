"""Which keys a statement may set, when it computes their names."""

from __future__ import annotations

import ast

from ..running.rewrite import called_name
from .keys import Source, Write


def may_write(source: Source, write: Write, key: str) -> bool:
    node = write.node
    if is_over_items(node):
        return False  # it turns one dict into another, and the first has the key's writes
    if _is_only_looked_into(source, _holder(source, node)):
        return False
    uses = (source.parent[each] for each in source.strings.get(key, ()))
    if any(isinstance(each, (ast.List, ast.Tuple, ast.Set, ast.Assign)) for each in uses):
        return True
    own = source.writes.get(key, [])
    targets = {ast.unparse(e.node.value) for e in own if isinstance(e.node, ast.Subscript)}
    for each in own:
        holder = source.parent.get(source.parent[each.node])
        if isinstance(holder, ast.Assign):
            targets.add(ast.unparse(holder.targets[0]))
    if isinstance(node, ast.Subscript):
        return ast.unparse(node.value) in targets
    statement = next(up for _, up in source.ancestors(node) if isinstance(up, ast.stmt))
    names = {each.id for each in ast.walk(statement) if isinstance(each, ast.Name)}
    return isinstance(statement, ast.Return) or not names.isdisjoint(targets)


def _holder(source: Source, node: ast.AST) -> str:
    """The variable that holds the dict. Empty if it is not simply one variable."""
    above = source.parent[node]
    if isinstance(node, ast.Subscript):
        return getattr(node.value, "id", "")
    if isinstance(node, ast.DictComp) and isinstance(above, ast.Assign) and not above.targets[1:]:
        return getattr(above.targets[0], "id", "")
    return ""


def _is_only_looked_into(source: Source, name: str) -> bool:
    """Whether the dict is never handed on whole, and so can't be the grader's result."""
    for use in source.loads.get(name, ()):
        above = source.parent[use]
        is_lookup = isinstance(above, (ast.Subscript, ast.Compare)) or called_name(above) == "len"
        if not (is_lookup or getattr(above, "attr", "") in ("get", "keys", "values")):
            return False
    made = [source.assigned(each) for each in source.bindings.get(name, ())]
    return bool(made) and all(isinstance(each, (ast.Dict, ast.DictComp)) for each in made)


def final_scaling(source: Source) -> tuple[ast.DictComp, ast.BinOp] | None:
    """`return {key: points / 100 for key, points in all.items()}`, if grade() has no other."""
    inner = (each for function in source.bindings.get("grade", ()) for each in ast.walk(function))
    results = [each.value for each in inner if isinstance(each, ast.Return)]
    if len(results) != 1 or not isinstance(node := results[0], ast.DictComp):
        return None
    loop, value = node.generators[0], node.value
    if not (isinstance(value, ast.BinOp) and isinstance(value.right, ast.Constant)):
        return None
    pair = [ast.unparse(each) for each in getattr(loop.target, "elts", ())]
    is_plain = pair == [ast.unparse(node.key), ast.unparse(value.left)]
    return (node, value) if is_plain and called_name(loop.iter) == "items" else None


def is_over_items(node: ast.AST) -> bool:
    """`{key: float(passed) for key, passed in tests.items()}`"""
    if not isinstance(node, ast.DictComp) or called_name(node.generators[0].iter) != "items":
        return False
    target, value = node.generators[0].target, ast.unparse(node.value)
    name = ast.unparse(target.elts[-1]) if isinstance(target, ast.Tuple) else ""
    return value in (name, f"float({name})", f"int({name})", f"1.0 if {name} else 0.0")
