"""Where the time went."""

from recipes.postgres.plans.model import Node


def attribute_time(root: Node) -> None:
    nodes = list(root.walk())
    for node in nodes:
        if (each := node.figure("Actual Total Time")) is not None:
            node.inclusive_ms = each * (node.loops or 0) / node.processes
        for child in node.children:
            child.processes = node.processes + int(node.figure("Workers Launched") or 0)
    for node in nodes:
        if node.inclusive_ms is not None:
            below = sum(child.inclusive_ms or 0 for child in node.children)
            node.exclusive_ms = max(0, node.inclusive_ms - below)
