"""The time of each process under a Gather, which EXPLAIN VERBOSE gives for the workers."""

from collections.abc import Iterator

from recipes.postgres.plans.model import Node, figure

LEADER = "the leader"
UNEVEN = 1.2  # the slowest process's time over the mean


def time_processes(top: Node) -> None:
    """Fill in `process_ms` below a Gather, and follow the slowest process if it stands out.

    The Gather waits for that process, so a mean would charge the difference to the Gather.
    """
    if top.processes <= 1 or not any(_worker_times(top)):
        return
    nodes = list(top.walk())
    for node in nodes:
        times = node.process_ms = dict(_worker_times(node))
        total = (node.figure("Actual Total Time") or 0) * (node.loops or 0)
        times[LEADER] = max(0.0, total - sum(times.values()))
    slowest = max(top.process_ms, key=top.process_ms.__getitem__)
    if top.process_ms[slowest] > (top.inclusive_ms or 0) * UNEVEN:
        for node in nodes:
            node.timed_process = slowest
            if node.inclusive_ms is not None:
                node.inclusive_ms = node.process_ms.get(slowest, 0.0)


def own_times(node: Node) -> dict[str, float]:
    """Each process's time in the node, less its time in the node's children."""
    return {
        name: max(0.0, ms - sum(child.process_ms.get(name, 0) for child in node.children))
        for name, ms in node.process_ms.items()
    }


def _worker_times(node: Node) -> Iterator[tuple[str, float]]:
    workers = node.details.get("Workers")
    for worker in workers if isinstance(workers, list) else ():
        if isinstance(worker, dict) and (each := figure(worker, "Actual Total Time")) is not None:
            number = figure(worker, "Worker Number") or 0
            yield f"worker {number:.0f}", each * (figure(worker, "Actual Loops") or 0)
