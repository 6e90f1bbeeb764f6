"""The task's file names, and what the grader asks of each screenshot."""

from dataclasses import dataclass

SCHEMA_FILE = "exec/slow_ecommerce_schema.sql"
QUERY_FILE = "exec/problem_queries.sql"

START_LOG = "compose_up.log"
READY_TIME = "ready_ts.txt"
SCHEMA_LOG = "schema_load.log"
TABLE_STATS = "table_stats.txt"
INDEX_STATS = "index_stats.txt"
OPTIMIZATION_PLAN = "optimization_plan.json"
INDEX_DDL = "create_indexes.sql"
REPORT = "comparison_report.md"

GRADED_QUERIES = ("Q1", "Q2", "Q3", "Q4", "Q5")
TIME_COLUMNS = ("query_id", "execution_time_ms", "planning_time_ms")
ENTRY_FIELDS = (
    "query_id",
    "bottleneck_node_type",
    "bottleneck_table",
    "actual_rows_observed",
    "evidence_screenshot",
    "evidence_explain_json",
    "proposed_index_ddl",
    "expected_node_after",
)
BOTTLENECK_TYPES = ("Seq Scan", "Nested Loop", "Hash Join", "Sort", "Aggregate")
INDEX_NODES = ("Index Scan", "Index Only Scan", "Bitmap Heap Scan", "Bitmap Index Scan")

MIN_BYTES = 20_000
MIN_SIZE = (1024, 600)


@dataclass(frozen=True)
class Round:
    """One capture of every query's plan and time."""

    name: str

    @property
    def times(self) -> str:
        return f"{self.name}_times.csv"

    def plan(self, query: str) -> str:
        return f"{self.name}_plans/{query.lower()}.json"


BASELINE = Round("baseline")
OPTIMIZED = Round("optimized")

INDEXES_BEFORE = "view_01_pgadmin_indexes_before.png"
PLAN_Q1 = "view_02_pgadmin_plan_tree_q1.png"
NODE_DETAIL = "view_03_pgadmin_node_detail.png"
STATISTICS = "view_04_pgadmin_q1_statistics.png"
PLAN_Q3 = "view_05_pgadmin_plan_tree_q3.png"
ACTIVITY_BEFORE = "view_06_pgadmin_dashboard_activity.png"
LOCKS = "view_07_pgadmin_dashboard_locks.png"
PLAN_AFTER = "view_08_pgadmin_plan_tree_qN_after.png"
INDEXES_AFTER = "view_09_pgadmin_indexes_after.png"
ACTIVITY_AFTER = "view_10_pgadmin_dashboard_after.png"


@dataclass(frozen=True)
class ViewGroup:
    """Screenshots that are graded together: each must have `hits` of the `words`."""

    names: tuple[str, ...]
    words: tuple[str, ...]
    hits: int


PLAN_VIEWS = ViewGroup(
    (INDEXES_BEFORE, PLAN_Q1, NODE_DETAIL, STATISTICS, PLAN_Q3),
    (
        "pgadmin", "query tool", "explain", "graphical", "seq scan", "hash join", "sort",
        "aggregate", "object explorer", "statistics", "planning time", "execution time",
        "actual rows", "properties", "indexes",
    ),
    2,
)  # fmt: skip
DASHBOARD_VIEWS = ViewGroup(
    (ACTIVITY_BEFORE, LOCKS),
    (
        "dashboard", "sessions", "transactions", "tuples", "block i/o", "server activity",
        "locks", "wait_event", "application_name", "state",
    ),
    2,
)  # fmt: skip
AFTER_VIEWS = ViewGroup(
    (PLAN_AFTER, INDEXES_AFTER), ("index scan", "bitmap", "indexes", "properties"), 1
)
BEFORE_SCREENSHOTS = (*PLAN_VIEWS.names, *DASHBOARD_VIEWS.names)
AFTER_SCREENSHOTS = (*AFTER_VIEWS.names, ACTIVITY_AFTER)


def plan_screenshots(queries: list[str]) -> dict[str, str]:
    """The screenshot of each query's baseline plan. The task names only those of Q1 and Q3."""
    named = {"Q1": PLAN_Q1, "Q3": PLAN_Q3}
    others = enumerate((query for query in queries if query not in named), 11)
    named |= {query: f"view_{n}_pgadmin_plan_tree_{query.lower()}.png" for n, query in others}
    return {query: named[query] for query in queries}
