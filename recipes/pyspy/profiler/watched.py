"""One Python process of the program, and the py-spy runs that follow one another on it."""

import contextlib
import os
import signal
import time
from dataclasses import dataclass
from itertools import pairwise

from recipes.pyspy.profiler import kernel
from recipes.pyspy.profiler.kernel import Activity
from recipes.pyspy.profiler.sampler import Options, Sampler
from recipes.pyspy.profiler.thread_ids import FIRST_ADDRESS, with_kernel_ids
from recipes.pyspy.profiler.timeline import Span, ThreadTimeline, Timeline
from recipes.pyspy.profiler.trace import Seen, ThreadTrace, Trace, read_trace

FIRST_SEGMENT_S = 0.7
MAX_FAILURES = 3
MAX_HOLD_S = 3.0
STARTED_CPU_S = 0.008
"""After this much work a new interpreter has the state that py-spy looks for."""
MIXED_S = 0.1
"""With this much time of mixed running and waiting, a second py-spy tells which lines run."""


@dataclass
class _Segment:
    stacks: Sampler
    mixed_before: float
    running: Sampler | None = None

    @property
    def samplers(self) -> list[Sampler]:
        return [self.stacks, *filter(None, [self.running])]


class WatchedProcess:
    """`born` is when it became this Python program, or None if that was before the recording.

    `born_cpu` is the processor time that it had used by then, or None if it is a fork of a Python.
    """

    def __init__(
        self,
        pid: int,
        born: float | None,
        born_cpu: float | None,
        timeline: Timeline,
        options: Options,
    ) -> None:
        self.pid = pid
        self.error = ""
        """Why py-spy gave up on it."""
        self.held_seconds = self.lost_seconds = 0.0
        self.has_unknown_threads = self._was_denied = False
        self.ended_at: float | None = None
        self._timeline, self._options = timeline, options
        self._recorded_until, self._forked = born, born_cpu is None
        self._ready_cpu = 0.0 if born_cpu is None else born_cpu + STARTED_CPU_S
        self._held_at: float | None = None
        self._unheld_at = 0.0
        self._failures = 0
        self._activities: dict[int, Activity] = {}
        self._threads: dict[int, ThreadTimeline] = {}
        self._segments: list[_Segment] = []
        self._is_new = True

    @property
    def is_attaching(self) -> bool:
        """Whether py-spy has yet to see it for the first time."""
        segments = self._segments
        if not segments:
            return self._is_new
        return not self._threads and not segments[0].stacks.attached_at

    @property
    def is_done(self) -> bool:
        return not (self._segments or self._is_new)

    @property
    def was_sampled(self) -> bool:
        return bool(self._threads)

    @property
    def is_forbidden(self) -> bool:
        """Whether py-spy had no permission, and never sampled it."""
        return self._was_denied and not self.was_sampled

    def hold(self, now: float) -> None:
        """py-spy takes a moment to attach, in which a new process would run unseen."""
        if self._held_at or self._unheld_at or self.ended_at:
            return
        with contextlib.suppress(OSError):
            is_ready = kernel.processor_seconds(self.pid) >= self._ready_cpu
            # In a group of its own, it may be a job of a shell, which would report the stop.
            if is_ready and os.getpgid(self.pid) == os.getpgrp():
                self._read_kernel(now)
                os.kill(self.pid, signal.SIGSTOP)
                self._held_at = now

    def poll(self, now: float, segment_s: float) -> None:
        if self._is_new:
            self._is_new = False
            self._start_segment()
        if not self._segments:
            return
        if self._held_at:
            # A held thread counts as what it was: a sleep, for one, runs out just the same.
            for activity in self._activities.values():
                activity.add(activity.last._replace(at=now))
        elif self.ended_at is None:
            self._read_kernel(now)
        alive = [[sampler.poll() for sampler in each.samplers] for each in self._segments]
        self._release_once_seen(now)
        oldest, newest = self._segments[0], self._segments[-1]
        if not alive[0][0] or (newest is not oldest and newest.stacks.attached_at):
            self._stop(oldest)
        if not any(alive[0]):
            self._collect(self._segments.pop(0))
        if self.ended_at is not None or self.error:
            return
        if not self._segments:
            self._start_segment()
        elif newest is oldest and (since := newest.stacks.attached_at):
            # The next py-spy attaches before this one is stopped, so that there is no gap.
            if now - since > (segment_s if self._threads else min(segment_s, FIRST_SEGMENT_S)):
                self._start_segment()
            elif not newest.running and self._is_mixed(newest):
                newest.running = Sampler(self.pid, self._options, running_only=True)

    def end(self, now: float) -> None:
        """It has exited or called exec, or the recording is over."""
        self._release()
        self._is_new = False
        self.ended_at = self.ended_at or now
        for segment in self._segments:
            self._stop(segment)

    def finish(self) -> None:
        """After `end`, wait for the last samples."""
        while self._segments:
            self._collect(self._segments.pop(0))

    def _start_segment(self) -> None:
        self._segments.append(_Segment(Sampler(self.pid, self._options), self._mixed_seconds))

    def _stop(self, segment: _Segment) -> None:
        for sampler in segment.samplers:
            sampler.stop()

    @property
    def _mixed_seconds(self) -> float:
        """Of threads that do some work. One that only wakes to sleep again needs no dividing."""
        each = self._activities.values()
        return sum(min(one.mixed_seconds, 20 * one.mixed_running) for one in each)

    def _is_mixed(self, segment: _Segment) -> bool:
        unknown = self.has_unknown_threads or not kernel.HAS_PROC
        return unknown or self._mixed_seconds - segment.mixed_before > MIXED_S

    def _read_kernel(self, now: float) -> None:
        readings = kernel.read_threads(self.pid, now)
        for id, activity in self._activities.items():
            if id not in readings and activity.gone_at is None:
                activity.gone_at = (activity.last.at + now) / 2
        for id, reading in readings.items():
            if id in self._activities:
                self._activities[id].add(reading)
            else:
                self._activities[id] = Activity(reading, reading)
            if id != self.pid and not (reading.running or self._activities[id].stack_pointer):
                self._activities[id].stack_pointer = kernel.stack_pointer(self.pid, id)

    def _release_once_seen(self, now: float) -> None:
        if self._held_at:
            # A sample or two while it is held show where it was.
            is_seen = self._segments[0].stacks.has_sampled()
            if is_seen or self._failures or now - self._held_at > MAX_HOLD_S:
                self._release()

    def _release(self) -> None:
        if self._held_at:
            with contextlib.suppress(OSError):
                os.kill(self.pid, signal.SIGCONT)
            self._unheld_at = time.monotonic()
            self.held_seconds, self._held_at = self._unheld_at - self._held_at, None

    def _collect(self, segment: _Segment) -> None:
        sampler, running, stacks = segment.stacks, segment.running, self._timeline.stacks
        trace = read_trace(sampler.result(), sampler.origin, stacks, forked=self._forked)
        counts = running.result() if running else b""
        if not trace:
            self._failures += self.ended_at is None
            self._was_denied |= sampler.was_denied and self.ended_at is None
            if self._failures >= MAX_FAILURES:
                self.error = sampler.error
            if sampler.attached_at and sampler.has_failed:
                since = self._recorded_until or sampler.attached_at
                self.lost_seconds += max(0.0, (sampler.stopped_at or since) - since)
            if self._threads or self.lost_seconds:
                self._recorded_until = None  # what was lost is not filled in
            return
        self._failures = 0
        spans = self._add(with_kernel_ids(trace, self._activities))
        self._timeline.samples += sampler.samples
        if running and running.attached_at and running.stopped_at:
            self._timeline.observe_running(counts, spans, running.attached_at, running.stopped_at)

    def _add(self, trace: Trace) -> list[Span]:
        start = self._recorded_until or trace.start
        end = self._recorded_until = max(start, min(trace.end, self.ended_at or trace.end))
        added = []
        for seen in trace.threads:
            thread = self._threads.get(seen.id) or self._new_thread(seen, trace)
            activity, changes = thread.activity, seen.changes
            until = min(end, activity.gone_at or end) if activity else end
            if not activity and seen.id < FIRST_ADDRESS and kernel.HAS_PROC:
                # It came and went between two readings of the kernel.
                until = min(end, changes[-1].at + 1 / self._options.rate)
            if thread.is_main and changes[0].at > start:
                # What it did after a hold says nothing of where it was held.
                since = max(start, self._unheld_at) if changes[0].at > self._unheld_at else start
                if activity and not thread.spans:
                    since = max(since, activity.unchanged_since(changes[0].at))
                unknown = Seen(start, self._timeline.stacks.stack(()))
                changes = [unknown, Seen(since, changes[0].stack), *changes[1:]]
            before = len(thread.spans)
            for (since, stack), (to, _) in pairwise([*changes, Seen(until, None)]):
                if stack is not None:
                    since, to = max(since, start), min(to, until)
                    thread.add(since, min(to, self._unheld_at), stack)
                    thread.add(max(since, self._unheld_at), to, stack)
            added += thread.spans[before:]
        for span in added:
            self._timeline.observe(span)
        return added

    def _new_thread(self, seen: ThreadTrace, trace: Trace) -> ThreadTimeline:
        # Older Pythons keep no thread id, or after a fork the parent's.
        strangers = [each for each in trace.threads if each.id not in self._activities]
        is_taken = any(each.is_main for each in self._threads.values()) or any(
            each.id == self.pid for each in trace.threads
        )
        main = min(strangers, key=lambda each: each.name != "MainThread", default=None)
        is_main = seen.id == self.pid or (seen is main and not is_taken)
        activity = self._activities.get(self.pid if is_main else seen.id)
        self.has_unknown_threads |= not activity and seen.id >= FIRST_ADDRESS
        name = seen.name or ("MainThread" if is_main else "")
        label = f'Process {self.pid} Thread {self.pid if is_main else seen.id} "{name}"'
        thread = self._threads[seen.id] = ThreadTimeline(label, is_main, activity, self._unheld_at)
        self._timeline.threads.append(thread)
        return thread
