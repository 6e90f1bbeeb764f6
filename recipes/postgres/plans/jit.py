"""JIT compilation, whose time EXPLAIN lists below the tree and also counts inside a node."""

from dataclasses import dataclass

from recipes.postgres.plans.model import Node, Plan, figure
from recipes.postgres.plans.units import printable

NOTABLE_SHARE = 0.1
# These phases run when the first compiled expression is evaluated. Generation runs before any node.
DEFERRED = ("Inlining", "Optimization", "Emission")
ADVICE = "Compare with SET jit = off, or raise jit_above_cost."


@dataclass(frozen=True)
class Compilation:
    total_ms: float
    """Added up over the processes."""
    processes: float
    deferred_ms: float
    """In each process."""
    node: Node | None
    """The node whose time includes it, if only one can."""


def compilation(plan: Plan, least_share: float = NOTABLE_SHARE) -> Compilation | None:
    """None unless it took a notable share of the time."""
    jit = plan.details.get("JIT")
    timing = jit.get("Timing") if isinstance(jit, dict) else None
    if not isinstance(timing, dict) or not plan.total_ms:
        return None
    total = figure(timing, "Total") or 0
    processes = max(node.processes for node in plan.nodes)
    if total / processes <= plan.total_ms * least_share:
        return None
    deferred = sum(figure(timing, phase) or 0 for phase in DEFERRED) / processes
    nodes = [node for node in plan.nodes if (node.exclusive_ms or 0) >= deferred * 0.9 > 0]
    if len(nodes) > 1:
        nodes = [node for node in nodes if _own_startup_ms(node) >= deferred * 0.9]
    return Compilation(total, processes, deferred, nodes[0] if len(nodes) == 1 else None)


def jit_note(plan: Plan) -> str:
    if not (found := compilation(plan)):
        return ""
    whole = plan.execution_time_ms or plan.total_ms or 1
    note = f"JIT compilation took {found.total_ms:.3f} ms"
    if found.processes > 1:
        note += f", added up over {found.processes:.0f} processes, in a run of {whole:.3f} ms."
    else:
        note += f" of {whole:.3f} ms ({found.total_ms / whole:.0%})."
    if found.node:
        return f"{note} The time of {printable(found.node.label[:200])} includes it. {ADVICE}"
    return f"{note} The nodes' times include it, and the plan doesn't say whose. {ADVICE}"


def _own_startup_ms(node: Node) -> float:
    def startup(each: Node) -> float:
        return (each.figure("Actual Startup Time") or 0) * (each.loops or 0) / each.processes

    return startup(node) - sum(map(startup, node.children))
