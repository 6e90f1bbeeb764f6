"""Matching py-spy's threads to the kernel's where Python, before 3.11, keeps no kernel id.

py-spy then gives the address of the thread's descriptor, which lies just above the thread's stack.
"""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from recipes.pyspy.profiler.kernel import Activity
from recipes.pyspy.profiler.trace import Seen, ThreadTrace, Trace

FIRST_ADDRESS = 2**32
MAX_STACK_IN_USE = 1024 * 1024


def with_kernel_ids(trace: Trace, activities: Mapping[int, Activity]) -> Trace:
    threads = [each for thread in trace.threads for each in _matched(thread, activities)]
    return replace(trace, threads=threads)


def _matched(thread: ThreadTrace, activities: Mapping[int, Activity]) -> Iterator[ThreadTrace]:
    """A new thread often gets the stack of one that has ended, so there may be several."""
    users = [
        (id, each)
        for id, each in (activities.items() if thread.id >= FIRST_ADDRESS else ())
        if each.stack_pointer and 0 < thread.id - each.stack_pointer < MAX_STACK_IN_USE
    ]
    if not users:
        yield thread
    free_since = float("-inf")
    for id, activity in users:
        later = [each for each in thread.changes if each.at >= free_since]
        if not later or later[0].at > activity.first.at:
            # A thread that does what the one before it did makes no change in the trace.
            earlier = [each for each in thread.changes if each.at < free_since]
            later[:0] = [Seen(activity.first.at, each.stack) for each in earlier[-1:]]
        if later and later[0].at < (activity.gone_at or float("inf")):
            yield ThreadTrace(id, thread.name, later)
        free_since = activity.gone_at or float("inf")
