"""A plan of 5,000 nodes beside one of 500: python -m tests.benchmarks.plan"""

import time
import timeit
import tracemalloc

from recipes.postgres.plans.reader import parse_plan
from recipes.postgres.plans.rows import tree_lines
from tests.support.postgres.plans import as_json, node, partitions


def ctes(count):
    """As many CTEs as scans of them: the shape that tempts a search for each."""
    half = range(count // 2)
    defined = [node("Result", 1, Subplan_Name=f"CTE c{n}") for n in half]
    scans = [node("CTE Scan", 1, CTE_Name=f"c{n}") for n in half]
    return as_json(node("Append", count, *defined, *scans))


def measure(text):
    """Seconds and peak megabytes to read a plan and lay out every line."""

    def read():
        return tree_lines(parse_plan(text))

    seconds = min(timeit.repeat(read, timer=time.process_time, number=1, repeat=5))
    tracemalloc.start()
    read()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return seconds, peak / 1e6


def main():
    for name, write in (("partitions, text", partitions), ("CTEs, JSON", ctes)):
        small, large = measure(write(499)), measure(write(4999))
        print(
            f"5,000 nodes, {name}: {large[0]:.2f} s, {large[1]:.0f} MB; "
            f"{large[0] / small[0]:.1f}x the time and {large[1] / small[1]:.1f}x the memory "
            "of 500 (linear is 10)"
        )


if __name__ == "__main__":
    main()
