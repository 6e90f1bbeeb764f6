"""Running a task's grader many times, at the cost of a fork for each."""

import re
import threading
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

from recipes.core.grading.verdicts import Judge
from recipes.core.system.keys import key_name
from recipes.core.system.problems import Problem, as_problem
from recipes.taskfile.reading.location import relocated
from recipes.taskfile.reading.reader import Task
from recipes.taskfile.runner import consent, outcome
from recipes.taskfile.runner.child.chat import KEY, URL
from recipes.taskfile.runner.limits import Limits
from recipes.taskfile.runner.process import GraderProcess
from recipes.taskfile.runner.relay import ANY_MODEL, Relay
from recipes.taskfile.runner.result import Failure, Graded
from recipes.taskfile.runner.runner_modules import runner_modules

HTTP_CLIENTS = re.compile(r"\b(urllib3?|requests|httpx|aiohttp|http\.client|curl)\b")
MAX_PROCESSES = 4
NO_JUDGE = (
    "grade() asks a judge model, and had none, which may lower the score. "
    "Ask one with {key} in the console, or --judge."
)


class GraderSession:
    """One run at a time: for parallel runs, make a session for each thread.

    `consented` says that the caller has the user's consent, such as for a whole folder of tasks,
    so none is looked up or stored. `task` may be replaced between runs.
    """

    def __init__(
        self, task: Task, *, consented: bool = False, hash_seed: int = 0, niceness: int = 0
    ) -> None:
        self.task, self.consented, self.niceness = task, consented, niceness
        self.limits = Limits.chosen()
        self._hash_seed = hash_seed
        self._processes: dict[int, GraderProcess] = {}
        self._lock = threading.Lock()

    def run(
        self,
        folder: Path,
        judge: Judge | None = None,
        *,
        transcript: Sequence[Any] = (),
        trace: Mapping[str, Any] | None = None,
        timeout: float | None = None,
        hash_seed: int | None = None,
    ) -> Graded:
        """Grade a private copy of `folder`. Whatever the grader does, a result comes back.

        `hash_seed` is the run's PYTHONHASHSEED, which decides the order of a set of strings.
        """
        task = self.task
        if task.grader is None or (not self.consented and consent.is_needed(task)):
            raise Problem(f"The grader in {task.path.name} has not been allowed to run.")
        code = "\n" * (task.grader.line - 1) + task.grader.text
        limits = replace(self.limits, timeout=timeout or self.limits.timeout)
        seed = self._hash_seed if hash_seed is None else hash_seed
        order = {
            "transcript": list(transcript),
            "trace": None if trace is None else dict(trace),
            "judged": judge is not None,
            "modules": runner_modules(task),
        }

        def attempt(relay: Relay, *, judge_variables: bool) -> Graded:
            process = self._process(seed)
            sandbox, real = process.sandbox, folder.resolve()
            warnings = sandbox.show(real, task.grading_files)
            chat = {"model": ANY_MODEL, "http": URL in code and bool(HTTP_CLIENTS.search(code))}
            details = {
                "code": relocated(code, sandbox.workspace),
                "workspace": sandbox.workspace,
                "chat": chat if judge_variables else None,
            }
            run = process.run(order | details, limits.timeout, relay.answer)
            result = outcome.graded(run, task.path.name, real, sandbox, limits)
            return replace(
                result,
                warnings=(*result.warnings, *warnings),
                judge_missing=result.judge_missing or relay.unanswered,
                judge_failed=relay.failed,
            )

        with self._lock:
            try:
                if judge and any(word in code for word in (URL, KEY, "openai")):
                    result = attempt(relay := Relay(judge), judge_variables=True)
                    if not relay.unanswered:
                        return result
                result = attempt(Relay(judge), judge_variables=False)
                if outcome.needs_judge_variables(result.failure):
                    # It can't start without them, but its other keys need no judge.
                    result = attempt(Relay(judge), judge_variables=True)
            except (Problem, OSError) as error:
                return Graded(failure=Failure(" ".join(str(as_problem(error)).split("\n"))))
        if result.judge_missing and "_judge_helper" not in code:
            warning = NO_JUDGE.format(key=key_name("console.judge"))
            return replace(result, warnings=(*result.warnings, warning))
        return result

    def _process(self, hash_seed: int) -> GraderProcess:
        process = self._processes.pop(hash_seed, None)
        if process and not process.usable:
            process.close()
            process = None
        if len(self._processes) >= MAX_PROCESSES:
            self._processes.pop(next(iter(self._processes))).close()
        self._processes[hash_seed] = process or GraderProcess(self.limits, hash_seed, self.niceness)
        return self._processes[hash_seed]

    def close(self) -> None:
        while self._processes:
            self._processes.popitem()[1].close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
