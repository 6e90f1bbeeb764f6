"""Auditing several tasks in parallel."""

import os
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed, wait
from contextlib import ExitStack, suppress
from pathlib import Path
from queue import SimpleQueue

from recipes.core.system.problems import BadInput, as_problem
from recipes.taskfile.audit.auditor import SECONDS, audit_task
from recipes.taskfile.audit.findings import TaskAudit
from recipes.taskfile.audit.runs import Worker
from recipes.taskfile.reading.reader import read_task

MAX_WORKERS = 16
STOP_EVERY_S = 0.05


def usual_jobs() -> int:
    """More than the processors, since graders also wait."""
    processors = (
        len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    )
    return min(2 * (processors or 1), MAX_WORKERS)


def solved_work(folder: Path | None, files: Sequence[Path]) -> dict[Path, Path | None]:
    """The sub-folder for each task that has one, named by its file or its id."""
    found: dict[Path, Path | None] = {}
    if folder is None:
        return found
    places = {each.name: each for each in folder.iterdir() if each.is_dir()}
    for file in files:
        with suppress(BadInput):
            if place := places.get(file.stem) or places.get(read_task(file).id):
                found[file] = place
    if not found and len(files) > 1:
        raise BadInput(
            f"{folder} has no sub-folder that is named after a task.",
            f"Put each task's right work in its own, such as {folder / files[0].stem}.",
        )
    return found or {files[0]: folder}


def audit_files(
    files: Sequence[Path],
    solved: Mapping[Path, Path | None],
    *,
    reply: str = "",
    seconds: float = SECONDS,
    quick: bool = False,
    jobs: int = 0,
    on_done: Callable[[TaskAudit], None] = lambda audit: None,
) -> list[TaskAudit]:
    """In the order of the files. `solved` has the right work for some of them."""
    idle: SimpleQueue[Worker] = SimpleQueue()

    def audit(file: Path) -> TaskAudit:
        worker = idle.get()
        try:
            task = read_task(file)
            right = solved.get(file)
            is_quick = quick and right is None
            return audit_task(
                task, right, reply=reply, seconds=seconds, quick=is_quick, worker=worker
            )
        except Exception as error:  # one task must not stop the rest
            if os.environ.get("OPSCONSOLE_DEBUG"):
                raise
            return TaskAudit(file, error=" ".join(str(as_problem(error)).splitlines()))
        finally:
            idle.put(worker)

    with ExitStack() as stack:
        count = max(min(jobs or usual_jobs(), len(files)), 1)
        workers = [stack.enter_context(Worker()) for _ in range(count)]
        for worker in workers:
            idle.put(worker)
        threads = ThreadPoolExecutor(count)
        futures = []
        try:
            for file in files:
                futures.append(threads.submit(audit, file))
            for future in as_completed(futures):
                on_done(future.result())
            return [future.result() for future in futures]
        finally:
            threads.shutdown(wait=False, cancel_futures=True)
            # A run may be starting just as its worker is stopped, so it is stopped until it ends.
            while running := [each for each in futures if not each.done()]:
                for worker in workers:
                    worker.stop()
                wait(running, STOP_EVERY_S)


def ranked(audits: Sequence[TaskAudit]) -> list[TaskAudit]:
    """The worst first: by the kinds of finding, the score for doing nothing, and the count."""

    def rank(audit: TaskAudit) -> tuple[int, float, int, bool, bool]:
        kinds = {each.kind for each in audit.findings}
        idle = max(audit.idle_score or 0, 0)
        return len(kinds), idle, len(audit.findings), bool(audit.error), audit.has_grader

    return sorted(audits, key=rank, reverse=True)
