"""Running a task's warm-up commands in the workspace."""

import asyncio
import codecs
import contextlib
import re
import shutil

from recipes.core.engine.run import Run
from recipes.taskfile.reading.location import plain_path, relocated

LAST_WORDS_S = 0.3
MAX_LINE_LENGTH = 4096
PASSWORDS = re.compile(
    r"""(://[^\s/:@]*:)[^\s@]+(?=@)"""
    r"""|((?:passw(?:or)?d|pwd|secret|token|key)=|--password |bearer )("[^"]*"|'[^']*'|\S+)""",
    re.I,
)


class Shell:
    """A service, so that what a command leaves in the background lives until the console ends."""

    def __init__(self, run: Run) -> None:
        self._workspace = run.workspace
        self._open = contextlib.ExitStack()
        self.alive = True
        self._place = ""

    @classmethod
    async def of(cls, run: Run) -> "Shell":
        return await run.services.get("shell", lambda: cls(run))

    async def start(self) -> None:
        self._place = self._open.enter_context(plain_path(self._workspace))

    async def stop(self) -> None:
        self._open.close()

    async def do(self, run: Run, script: str) -> int:
        """Its exit status. Cancelling stops it, with all that it started."""
        run.ran(PASSWORDS.sub(lambda found: f"{found[1] or found[2]}***", script))
        child = run.processes.start(
            "a command",
            # From the environment, so that the process list does not show what was typed.
            [shutil.which("bash") or "sh", "-c", 'eval "unset OPSCONSOLE_DO; $OPSCONSOLE_DO"'],
            env={
                "OPSCONSOLE_DO": relocated(script, self._place),
                "PYTHONUNBUFFERED": "1",
            },
            cwd=run.workspace.root,
            stdout=asyncio.subprocess.PIPE,
        )
        try:
            pipe, lines = await asyncio.get_running_loop().connect_read_pipe(
                lambda: Lines(run), child.process.stdout
            )
            self._open.callback(pipe.close)
            status = await child.wait()
            await asyncio.wait([lines.closed], timeout=LAST_WORDS_S)
        except BaseException:
            await run.processes.stop(child)
            raise
        return status


class Lines(asyncio.Protocol):
    def __init__(self, run: Run) -> None:
        self._run = run
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")
        self._begun = ""
        self.closed = asyncio.get_running_loop().create_future()

    def data_received(self, data: bytes) -> None:
        *lines, self._begun = re.split(r"\r*\n|\r", self._begun + self._decoder.decode(data))
        for line in lines:
            self._run.say(line)
        if len(self._begun) > MAX_LINE_LENGTH:
            self._flush()

    def connection_lost(self, exc: Exception | None) -> None:
        self._flush()
        self.closed.set_result(None)

    def _flush(self) -> None:
        if self._begun:
            self._run.say(self._begun)
        self._begun = ""
