from recipes.pyspy.profiler.kernel import Activity, Reading
from recipes.pyspy.profiler.thread_ids import with_kernel_ids
from recipes.pyspy.profiler.trace import Seen, ThreadTrace, Trace

ADDRESS = 0x7F0000800000


def lived(since, until, stack_pointer):
    reading = Reading(since, False, 0, None)
    return Activity(reading, reading, until, stack_pointer)


def test_threads_that_use_one_stack_in_turn_are_told_apart():
    trace = Trace([ThreadTrace(ADDRESS, "", [Seen(1, 0), Seen(5, 1)])], 0, 9)
    near, far = ADDRESS - 4096, ADDRESS - 2**23
    activities = {11: lived(1, 2, near), 12: lived(3, 6, near), 13: lived(0, None, far)}
    threads = with_kernel_ids(trace, activities).threads
    assert [(each.id, each.changes[0]) for each in threads] == [(11, (1, 0)), (12, (3, 0))]
