from recipes.pyspy.profiler.idle import without_idle
from recipes.pyspy.profiler.kernel import State
from recipes.pyspy.profiler.timeline import Span, ThreadTimeline, Timeline
from recipes.pyspy.profiles.formats.speedscope import Frame

OWN = Frame("work", "/app/job.py", 1)
JOIN = Frame("Thread.join", "/usr/lib/python3.12/threading.py", 1)
IDLE = Frame("_worker", "/usr/lib/python3.12/concurrent/futures/thread.py", 1)
RUNNING, WAITING = State.RUNNING, State.WAITING


def kept(*threads):
    """The seconds that count for each thread, which is a list of (start, end, frames, state)."""
    timeline, spans = Timeline(), []
    for thread in threads:
        timeline.threads.append(ThreadTimeline("", not spans, None))
        stacks = timeline.stacks
        spans.append(
            [
                Span(start, end, stacks.stack(tuple(map(stacks.frame, frames))), state)
                for start, end, frames, state in thread
            ]
        )
    counted = without_idle(timeline, spans, {OWN.file})
    return [sum(span.end - span.start for span in each) for each in counted]


def test_idle_workers_and_the_thread_that_joins_leave_the_time_to_the_one_that_works():
    main, idle = [(0, 5, [OWN, JOIN], WAITING)], [(0, 5, [IDLE], WAITING)]
    worker = [(0, 3, [IDLE, OWN], RUNNING), (3, 5, [IDLE, OWN], WAITING)]
    assert kept(main, worker, idle, idle) == [0, 5, 0, 0]


def test_a_wait_while_nothing_works_counts_once_and_for_own_code():
    main, idle = [(0, 5, [OWN, JOIN], WAITING)], [(0, 5, [IDLE], WAITING)]
    assert kept(main, [(1, 2, [IDLE, OWN], RUNNING)], idle, idle) == [4, 1, 0, 0]
