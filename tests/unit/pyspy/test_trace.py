import json

from recipes.pyspy.profiler.trace import Stacks, read_trace

FILES = {"_bootstrap": "/lib/multiprocessing/process.py"}


def trace(*stacks):
    """As py-spy writes it: for each sample, the frames that ended and those that began."""
    events, earlier = [], []
    for at, stack in enumerate([*stacks, None]):
        names = ["thread (7): MainThread", *stack.split(";")] if stack else []
        same = 0
        while earlier[same : same + 1] == names[same : same + 1] != []:
            same += 1
        for phase, changed in (("E", reversed(earlier[same:])), ("B", names[same:])):
            for name in changed:
                place = {"filename": FILES.get(name, "job.py"), "line": 1}
                events.append({"args": place, "name": name, "ph": phase, "tid": 1, "ts": at * 1e6})
        earlier = names
    return json.dumps(events).replace(".0", "").encode()


def read(*stacks, forked=False):
    known = Stacks()
    (thread,) = read_trace(trace(*stacks), 100, known, forked=forked).threads
    return [
        (at, ";".join(known.frames[frame].name for frame in known.stacks[stack]))
        for at, stack in thread.changes
        if stack is not None
    ]


def test_a_stack_that_lost_its_callers_gets_those_that_its_function_last_had():
    assert read("<module>;a;rows", "<module>;b;rows", "rows;parse", "at_exit") == [
        (100, "<module>;a;rows"), (101, "<module>;b;rows"), (102, "<module>;b;rows;parse"),
        (103, "at_exit"),
    ]  # fmt: skip


def test_a_forked_worker_is_not_charged_to_the_line_that_made_the_pool():
    assert read("<module>;submit;_bootstrap;work", forked=True) == [(100, "_bootstrap;work")]


def test_a_truncated_trace_has_no_samples():
    assert read_trace(trace("<module>")[:-9], 0, Stacks(), forked=False) is None
