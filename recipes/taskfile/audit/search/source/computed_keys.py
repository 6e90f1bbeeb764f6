"""Which keys a statement may set, when it computes their names."""

from __future__ import annotations

import ast

from ..running.rewrite import called_name
from .keys import Source, Write


def may_write(source: Source, write: Write, key: str) -> bool:
    node = write.node
    if is_over_items(node):
        return False  # it turns one dict into another, and the first has the key's writes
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


def is_over_items(node: ast.AST) -> bool:
    """`{key: float(passed) for key, passed in tests.items()}`"""
    if not isinstance(node, ast.DictComp) or called_name(node.generators[0].iter) != "items":
        return False
    target, value = node.generators[0].target, ast.unparse(node.value)
    name = ast.unparse(target.elts[-1]) if isinstance(target, ast.Tuple) else ""
    return value in (name, f"float({name})", f"int({name})", f"1.0 if {name} else 0.0")
