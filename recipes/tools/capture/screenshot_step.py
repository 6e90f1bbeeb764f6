"""The screenshot step that every recipe shares: stage or arrange, grab, check, keep or retake."""

import asyncio
import contextlib
import hashlib
import shlex
import sys
from collections.abc import Callable, Sequence
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass, replace
from importlib.metadata import version
from typing import Literal

from recipes.core.engine.questions import Question
from recipes.core.engine.run import Run
from recipes.core.engine.step_status import step_statuses
from recipes.core.grading.results import SIZE_LIMIT
from recipes.core.system.files import read_bytes
from recipes.core.system.problems import BadInput, Problem
from recipes.core.workspace.artifacts import digest
from recipes.tools.capture import images
from recipes.tools.capture.dependencies import TESSERACT, XVFB, has_desktop
from recipes.tools.capture.desktop import Desktop, Region
from recipes.tools.capture.ocr import Ocr
from recipes.tools.install.on_demand import ensure_installed

COUNTDOWN_S = 5
LAST_LOOK_S = 3  # at the last picture, before the step ends by itself
HANDS_FREE_TRIES = 2


@dataclass(frozen=True)
class ScreenshotSpec:
    name: str
    must_show: str
    scene: Callable[[bool], AbstractAsyncContextManager[Region | None]]
    """Readies the screen and gives the window's place. True: stage it; False: a person will."""
    least_bytes: int = 0
    least_size: tuple[int, int] = (0, 0)
    words: Sequence[str] = ()
    hits: int = 0
    can_stage: bool = True


@dataclass(frozen=True)
class Inspection:
    facts: tuple[tuple[bool, str], ...]
    """Size, resolution, words, blankness and duplicates, each with whether it is good."""

    @property
    def faults(self) -> list[str]:
        return [fact for good, fact in self.facts if not good]


@dataclass(frozen=True)
class Screenshot:
    """A shot and its picture. A retake that is not good waits here, and the old file stays."""

    spec: ScreenshotSpec
    picture: bytes | None = None
    inspection: Inspection | None = None
    saved: bool = False
    tries: int = 0

    @property
    def good(self) -> bool:
        return self.saved and not (self.inspection and self.inspection.faults)


@dataclass(frozen=True)
class ScreenshotAction:
    action: Literal["stage", "arrange", "keep", "done"]
    names: tuple[str, ...] = ()
    region: Region | None = None


@dataclass(frozen=True)
class TakeScreenshots(Question[ScreenshotAction]):
    pane = "console.tui.panes.screenshots:ScreenshotsPane"

    screenshots: tuple[Screenshot, ...]
    monitors: tuple[Region, ...]
    """Empty on a private display, where nobody can arrange anything."""
    latest: str = ""
    error: str = ""

    def autopilot(self) -> ScreenshotAction:
        wanting = [each for each in self.screenshots if not each.good and each.spec.can_stage]
        if again := [each.spec.name for each in wanting if each.tries < HANDS_FREE_TRIES]:
            return ScreenshotAction("stage", tuple(again))
        return ScreenshotAction("done")


async def desktop(run: Run) -> Desktop:
    if not has_desktop():
        await ensure_installed(run, XVFB)
    return await run.services.get(
        "display", lambda: Desktop(run.workspace.private_dir, run.processes)
    )


def grab_command(run: Run) -> str:
    """The shell command that takes the step's next picture."""
    names = run.step.outputs(run.workspace)
    name = next((each for each in names if not (run.workspace.results / each).exists()), names[0])
    where = "" if has_desktop() else "# On a desktop: this terminal has none.\n"
    grab = [sys.executable, "-P", "-m", "mss", "-m", "1", "-o", f"results/{name}"]
    return f"{where}sleep {COUNTDOWN_S}; {shlex.join(grab)}"


def inspect(shot: ScreenshotSpec, picture: bytes, others: dict[str, str | None]) -> Inspection:
    """`others` gives the SHA-256 of the other pictures by name."""
    try:
        image = images.pixels(picture)
    except BadInput as problem:
        return Inspection(((False, problem.cause),))
    width, height = shot.least_size
    large = len(picture) >= shot.least_bytes
    wide = image.width >= width and image.height >= height
    facts = [
        (large, f"{len(picture) // 1000} KB" + f", under {shot.least_bytes // 1000}" * (not large)),
        (wide, f"{image.width}×{image.height}" + f", under {width}×{height}" * (not wide)),
    ]
    if shot.words:
        text = Ocr().read(picture).lower()
        found = [word for word in shot.words if word.lower() in text]
        enough = len(found) >= shot.hits
        wanted = f" (needs {shot.hits} of {', '.join(shot.words[:5])})" * (not enough)
        facts.append((enough, f"words: {', '.join(found[:4]) or 'none'}{wanted}"))
    blank = images.is_blank(image)
    content = hashlib.sha256(picture).hexdigest()
    twin = next((name for name, other in others.items() if other == content), None)
    facts += [(not blank, "blank" if blank else "not blank")]
    facts += [(not twin, f"the same as {twin}" if twin else "no duplicate")]
    return Inspection(tuple(facts))


class ScreenshotTaker:
    def __init__(self, run: Run, shots: Sequence[ScreenshotSpec]) -> None:
        self._run = run
        self._frames = {shot.name: Screenshot(shot) for shot in shots}
        self._latest = ""
        self._monitors: tuple[Region, ...] = ()

    async def take(
        self, around: Callable[[], AbstractAsyncContextManager[object]] | None = None
    ) -> None:
        """Take pictures until the operator is done. `around` is entered for each batch."""
        run = self._run
        if any(frame.spec.words for frame in self._frames.values()):
            await ensure_installed(run, TESSERACT)
        screen = await desktop(run)
        await self._look_at_existing()
        began_whole, trouble = self._whole, ""
        while began_whole or not self._whole:
            self._monitors = () if screen.private else tuple(screen.monitors())
            aim = await run.ask(self._question(trouble))
            trouble = ""
            if aim.action == "done":
                break
            if aim.action == "keep":
                self._save(self._frames[aim.names[0]])
                continue
            try:
                await run.attempt(self._take_all(aim, around or contextlib.nullcontext))
            except Problem as problem:
                if run.hands_free:
                    raise
                trouble = str(problem)
                run.say(trouble, "warning")
        if run.hands_free:
            self._settle_for_less()
        elif self._whole and not began_whole:
            await run.wait(LAST_LOOK_S, "Kept. Open this step again to retake a picture")

    def _question(self, trouble: str = "") -> TakeScreenshots:
        return TakeScreenshots(tuple(self._frames.values()), self._monitors, self._latest, trouble)

    @property
    def _whole(self) -> bool:
        return all(frame.good for frame in self._frames.values())

    async def _look_at_existing(self) -> None:
        run = self._run
        if run.hands_free and any(
            each.step is run.step and each.stale_after for each in step_statuses(run.job)
        ):
            return
        run.status("Checking the pictures that are there")

        async def look(shot: ScreenshotSpec) -> None:
            with contextlib.suppress(BadInput):
                picture = read_bytes(run.workspace.results / shot.name, SIZE_LIMIT)
                inspection = await self._inspect(shot, picture)
                self._frames[shot.name] = Screenshot(shot, picture, inspection, saved=True)

        await asyncio.gather(*(look(frame.spec) for frame in self._frames.values()))

    async def _take_all(
        self, aim: ScreenshotAction, around: Callable[[], AbstractAsyncContextManager[object]]
    ) -> None:
        """One picture is checked while the next is staged."""
        checks: list[asyncio.Task[None]] = []
        try:
            async with around():
                for name in self._run.progress(aim.names, lambda name: f"Staging {name}"):
                    shot = self._frames[name].spec
                    picture = await self._take(shot, aim)
                    checks.append(asyncio.create_task(self._check(shot, picture)))
            self._run.status("Checking the pictures")
            await asyncio.gather(*checks)
        except Exception:
            await asyncio.gather(*checks, return_exceptions=True)  # keep what was taken
            raise
        finally:
            for check in checks:
                check.cancel()

    async def _take(self, shot: ScreenshotSpec, aim: ScreenshotAction) -> bytes:
        staged = aim.action == "stage"
        async with shot.scene(staged) as window:
            screen = await desktop(self._run)
            if not staged:
                await self._run.wait(COUNTDOWN_S, f"Bring the view to the front for {shot.name}")
            region = aim.region or window or screen.monitors()[0]
            picture = await asyncio.to_thread(screen.grab, region)
        place = f"{region.left},{region.top},{region.width},{region.height}"
        self._run.record("ran", command=f"mss grab {place}", tools={"mss": version("mss")})
        return picture

    async def _inspect(self, shot: ScreenshotSpec, picture: bytes) -> Inspection:
        files = self._run.workspace.results.glob("*.png")
        others = {file.name: digest(file) for file in files if file.name != shot.name}
        return await asyncio.to_thread(inspect, shot, picture, others)

    async def _check(self, shot: ScreenshotSpec, picture: bytes) -> None:
        inspection = await self._inspect(shot, picture)
        frame = Screenshot(shot, picture, inspection, tries=self._frames[shot.name].tries + 1)
        self._frames[shot.name], self._latest = frame, shot.name
        if inspection.faults:
            self._run.say(
                f"{shot.name} is not good yet: {'; '.join(inspection.faults)}.", "warning"
            )
        else:
            self._save(frame)
        self._run.show(self._question())

    def _save(self, frame: Screenshot) -> None:
        if frame.picture:
            self._run.save({frame.spec.name: frame.picture})
            self._frames[frame.spec.name] = replace(frame, saved=True)

    def _settle_for_less(self) -> None:
        """With nobody to retake them, imperfect pictures beat none. A blank one is a failure."""
        for name, frame in list(self._frames.items()):
            if frame.saved or not frame.inspection or (self._run.workspace.results / name).exists():
                continue
            if "blank" in frame.inspection.faults:
                raise Problem(f"{name} came out blank.", "Unlock the screen, and retry.")
            self._save(frame)
