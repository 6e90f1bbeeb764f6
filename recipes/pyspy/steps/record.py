"""Record with py-spy until the order of the top three is settled."""

import asyncio
import hashlib
import math
import shlex

from recipes.core.engine.questions import Choice, Consent, Option
from recipes.core.engine.run import Run
from recipes.core.system.files import read_bytes
from recipes.core.system.problems import BadInput, Problem
from recipes.core.workspace.artifacts import digest
from recipes.pyspy.deliverables import PROFILE, PROFILE_BYTES
from recipes.pyspy.dependencies import PY_SPY
from recipes.pyspy.profiles.joining import join_recordings
from recipes.pyspy.profiles.ranking import MIN_SAMPLES, Ranking, rank
from recipes.pyspy.profiles.reader import SIZE_LIMIT, parse_profile
from recipes.pyspy.recording import outcome, program, recorder, target
from recipes.pyspy.recording.program import Program
from recipes.pyspy.recording.recorder import EndReason, Segment
from recipes.pyspy.recording.supervised import SupervisedProgram
from recipes.tools.install.on_demand import ensure_installed, versions

FIRST_S = 10
LIMIT_S = 120
IDLE_S = 20


async def perform(run: Run) -> None:
    await ensure_installed(run, PY_SPY)
    await Recording(run).record_until_settled()


def shell(run: Run) -> str:
    wanted = target.chosen(run.workspace)
    seconds = math.ceil(run.options.get("record_for") or 3 * FIRST_S)
    output = run.workspace.results / PROFILE
    record = [str(PY_SPY.find() or "py-spy"), "record", *recorder.options(run)]
    record += ["--duration", str(seconds), "--output", str(output), "--pid"]
    if wanted.pid:
        return shlex.join([*record, str(wanted.pid)])
    # exec puts py-spy above the program, as Yama wants. Both are in a process group of their own.
    folder = f"cd {shlex.quote(wanted.folder)}; " if wanted.folder else ""
    script = f"{folder}({wanted.label}) & sleep 2; exec {shlex.join(record)} $(pgrep -oig0 python)"
    return f"(set -m; bash -c {shlex.quote(script)} & trap 'kill -- -$! 2>/dev/null' EXIT; wait)"


class Recording:
    """Segments, joined end to end. Each is saved at once, so that an interrupted run resumes."""

    def __init__(self, run: Run) -> None:
        self._run = run
        self._limit = float(run.options.get("record_for") or LIMIT_S)
        self._data: bytes | None = None
        self._ranking: Ranking | None = None
        self._digests: list[str] = []
        self._samples = 0
        self._seconds = 0.0
        self._target = target.chosen(run.workspace)
        self._may_repeat = False
        self._may_run_once = False
        self._has_started = False
        self._unattended = run.hands_free
        self._tools: dict[str, str] = {}

    async def record_until_settled(self) -> None:
        run = self._run
        self._tools = await versions(PY_SPY)
        seconds = await self._begin()
        running = None
        while seconds:
            if not (self._target.is_command and running and running.alive):
                if not (run.services.running(program.SERVICE) or await self._may_start()):
                    break
                running, self._has_started = await program.running(run), True
            end = await self._record(running, seconds)
            if end == "ended":
                program.report_end(run, running)
                await run.services.stop(program.SERVICE)
                if running.status:
                    break
            seconds = await self._next_length(running, end)
        self._finish(running)

    async def _may_start(self) -> bool:
        """A user's command may do harm a second time. A hands-free run starts it at most once."""
        run, wanted = self._run, self._target
        chosen, self._may_run_once = self._may_run_once, False
        if not wanted.is_command or chosen or self._may_repeat or not outcome.has_run(run, wanted):
            return True
        prompt = f"`{wanted.label}` has run before. Run it again, from its start?"
        may_ask = not (run.hands_free and self._has_started)
        if may_ask and await run.ask(Consent(prompt, "Run it again")):
            return True
        if not self._ranking:
            raise Problem(
                f"There are no samples, and `{wanted.label}` was not run again.",
                "Repeat this step to run it again.",
            )
        return False

    async def _begin(self) -> float | None:
        """Resume an earlier recording if that is wanted, and return the first segment's length."""
        run, path = self._run, self._run.workspace.results / PROFILE
        noted = run.recall("recording")
        # A command may have phases, and runs only once, so the whole of it is recorded.
        first = self._limit if self._target.is_command else min(FIRST_S, self._limit)
        if self._target.is_command:
            run.say(f"Recording until the command ends, for at most {self._limit:g} s.")
        elif run.hands_free:
            run.say(f"Recording until the order is settled, for at most {self._limit:g} s.")
        if (content := digest(path)) not in noted.get("digests", ()):
            return first
        answer = "add" if noted["unfinished"] else "afresh"
        if not run.hands_free:
            options = (
                Option("add", "Add to it"),
                Option("afresh", "Record again", "after a change to the program"),
                Option("keep", "Keep it as it is"),
            )
            prompt = f"There is a recording of {noted['seconds']:.0f} s."
            answer = await run.ask(Choice(prompt, options))
        if answer == "afresh":
            await run.services.stop(program.SERVICE)  # it may be running the old code
            return first
        self._seconds, self._digests = float(noted["seconds"]), [str(content)]
        await self._load(read_bytes(path, SIZE_LIMIT))
        if run.hands_free:
            run.say(f"Going on from the {self._seconds:.0f} s that were recorded before.")
            more = await self._extra_seconds(again=False)
            return self._limit - self._seconds if more and self._target.is_command else more
        return max(first, self._seconds) if answer == "add" else None

    async def _record(self, running: Program, seconds: float) -> EndReason | None:
        """None if the operator stopped it."""
        run, until = self._run, self._seconds + seconds
        while True:
            if not await self._make_attachable(running):
                return "time"
            segment = Segment(run, running)
            run.ran(segment.shown, self._tools)
            try:
                end = await run.attempt(segment.record(until - self._seconds, self._seconds))
            finally:
                data = await segment.collect()
                self._seconds += segment.seconds
                await self._add(data)
            if end != "replaced" or not running.alive:
                return "ended" if end == "replaced" else end
            if self._seconds >= until:
                return "time"
            run.say("A process became another Python program, so py-spy attaches again.")

    async def _make_attachable(self, running: Program) -> bool:
        await program.ensure_permission(self._run, running)
        if (
            isinstance(running, SupervisedProgram)
            and running.needs_ancestor
            and not running.has_parent
        ):
            if not await self._may_start():
                return False
            self._run.say("py-spy may attach only to what it starts, so the program starts again.")
            await running.restart()
        return True

    async def _add(self, segment: bytes | None) -> None:
        if not segment:
            return
        joined = await asyncio.to_thread(join_recordings, [*filter(None, [self._data]), segment])
        try:
            await self._load(joined)
        except BadInput:  # no samples of running code yet
            return
        # The note comes first and has the previous digest too, so a crash in between is safe.
        self._digests = [*self._digests[-1:], hashlib.sha256(joined).hexdigest()]
        self._note(unfinished=True)
        self._run.save({PROFILE: joined})

    def _note(self, *, unfinished: bool) -> None:
        facts = {"digests": self._digests, "seconds": self._seconds, "unfinished": unfinished}
        self._run.note("recording", facts)

    async def _load(self, data: bytes) -> None:
        profile = await asyncio.to_thread(parse_profile, data, PROFILE)
        self._ranking = await asyncio.to_thread(rank, profile)
        self._data, self._samples = data, profile.sample_count

    @property
    def _is_enough(self) -> bool:
        large = len(self._data or b"") >= PROFILE_BYTES
        return bool(self._ranking and self._ranking.settled and large)

    @property
    def _mostly_waits(self) -> bool:
        return self._seconds >= IDLE_S and self._samples < MIN_SAMPLES * self._seconds / LIMIT_S

    async def _next_length(self, running: Program, end: EndReason | None) -> float | None:
        if end == "ended" and not (running.started_by_us and self._ranking):
            return None
        if end is None and not self._ranking:
            raise asyncio.CancelledError
        self._unattended &= end is not None or self._run.hands_free
        return await self._extra_seconds(again=end == "ended" or running.needs_ancestor)

    async def _extra_seconds(self, *, again: bool) -> float | None:
        """How much longer to record, if at all. `again`: that means another run of the program."""
        run, ranking = self._run, self._ranking
        if self._is_enough:
            return None
        # A little more than the estimate, and capped, since the order may settle sooner.
        times = min(2.0, max(1.5, 1.2 * (ranking.longer or 2) if ranking else 2))
        more = max(min(FIRST_S, self._limit), self._seconds * (times - 1))
        if not self._unattended:
            return await self._offer(math.ceil(more), again) if ranking else None
        if self._limit - self._seconds < 0.25 or self._mostly_waits:
            return None
        if again and self._target.is_command and run.hands_free:
            run.say("A longer recording would take another run of the command, so it ends here.")
            return None
        if again and not self._may_repeat:
            prompt = "Settling the order takes more runs of the program, from its start. Go on?"
            self._may_repeat = await run.ask(Consent(prompt, "Run it again"))
            if not self._may_repeat:
                return None
        if ranking:
            run.say(f"After {self._seconds:.0f} s: {self._ranking_status}")
        return min(more, self._limit - self._seconds)

    async def _offer(self, more: int, again: bool) -> float | None:
        verb = "Run it again, for up to" if again else "Record"
        options = [Option(str(n), f"{verb} {n} s more") for n in (more, 3 * more)]
        most = f"at most {self._limit:g} s more{', running it again' if again else ''}"
        options.append(Option("settle", "Record until it is settled", most))
        prompt = f"{self._samples:,} samples in {self._seconds:.0f} s. {self._ranking_status}"
        answer = await self._run.ask(Choice(prompt, (*options, Option("0", "Keep it as it is"))))
        self._may_run_once = again
        if answer != "settle":
            return float(answer)
        self._unattended, self._may_repeat = True, again
        self._limit += self._seconds
        return more

    @property
    def _ranking_status(self) -> str:
        assert self._ranking and self._data
        if len(self._data) >= PROFILE_BYTES:
            return self._ranking.sentence
        least = PROFILE_BYTES // 1024
        return f"{self._ranking.sentence} The file is under the grader's {least} KB."

    def _finish(self, running: Program | None) -> None:
        run = self._run
        idle = "Give it work while it is recorded, or pass --idle to see where it waits."
        if not self._ranking:
            if running and not running.alive:
                raise Problem(f"py-spy saw no Python code run. {running.exit_message()}", idle)
            raise Problem(f"The program only waited for {self._seconds:.0f} s: no samples.", idle)
        why = ""
        if running and running.status and not running.alive:
            why = f"The program ended with status {running.status}. "
        elif self._unattended and not self._is_enough:
            if self._mostly_waits:
                why = f"The program mostly waits. {idle} "
            elif self._limit - self._seconds < 0.25:
                why = f"The time limit of {self._limit:g} s is up (--record-for raises it). "
        saved = f"Saved {self._samples:,} samples from {self._seconds:.0f} s."
        summary = f"{saved} {why}{self._ranking_status}"
        run.say(summary, "good" if self._is_enough else "warning")
        run.record("decided", detail=summary)
        self._note(unfinished=False)
