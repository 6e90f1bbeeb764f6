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
from recipes.core.grading.results import SIZE_LIMIT, OcrFailed
from recipes.core.system.files import read_bytes
from recipes.core.system.problems import BadInput, Problem, as_problem
from recipes.core.workspace.artifacts import digest
from recipes.tools.capture import images
from recipes.tools.capture.dependencies import TESSERACT, XVFB, has_desktop
from recipes.tools.capture.desktop import Desktop, Region
from recipes.tools.capture.ocr import Ocr
from recipes.tools.install.on_demand import ensure_installed

COUNTDOWN_S = 5
PREVIEW_S = 3  # to look at the last screenshot, before the step ends by itself
HANDS_FREE_TRIES = 2
BatchContext = Callable[[], AbstractAsyncContextManager[object]]


@dataclass(frozen=True)
class ScreenshotSpec:
    name: str
    must_show: str
    prepare: Callable[[bool], AbstractAsyncContextManager[Region | None]]
    """Prepares the screen and yields the window's region. Given False, the user arranges it."""
    least_bytes: int = 0
    least_size: tuple[int, int] = (0, 0)
    words: Sequence[str] = ()
    hits: int = 0
    can_stage: bool = True
    check_text: Callable[[bytes], tuple[bool, str]] | None = None
    """A recipe's own OCR check: whether the image passes, and what was found."""
    spoiler: str = ""
    """A warning that it shows the answer to a later question."""


@dataclass(frozen=True)
class Inspection:
    facts: tuple[tuple[bool, str], ...]
    """Size, resolution, words, blankness and duplicates, each with whether it passes."""
    blank: bool = False

    @property
    def faults(self) -> list[str]:
        return [fact for good, fact in self.facts if not good]


@dataclass(frozen=True)
class Screenshot:
    """A spec and its latest image. A retake that fails inspection is not saved over the file."""

    spec: ScreenshotSpec
    data: bytes | None = None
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
        missing = [each for each in self.screenshots if not each.good and each.spec.can_stage]
        if again := [each.spec.name for each in missing if each.tries < HANDS_FREE_TRIES]:
            return ScreenshotAction("stage", tuple(again))
        return ScreenshotAction("done")


async def desktop(run: Run) -> Desktop:
    if not has_desktop():
        await ensure_installed(run, XVFB)
    home = run.workspace.private_dir
    return await run.services.get("display", lambda: Desktop(home, run.processes))


def grab_command(run: Run) -> str:
    """The shell command that takes the step's next screenshot."""
    names = run.step.outputs(run.workspace)
    name = next((each for each in names if not (run.workspace.results / each).exists()), names[0])
    where = "" if has_desktop() else "# On a desktop: this terminal has none.\n"
    grab = [sys.executable, "-P", "-m", "mss", "-m", "1", "-o", f"results/{name}"]
    return f"{where}sleep {COUNTDOWN_S}; {shlex.join(grab)}"


def inspect(spec: ScreenshotSpec, data: bytes, others: dict[str, str | None]) -> Inspection:
    """`others` gives the SHA-256 of the other screenshots by name."""
    try:
        image = images.pixels(data)
    except BadInput as problem:
        return Inspection(((False, problem.cause),))
    width, height = spec.least_size
    size, resolution = f"{len(data) // 1000} KB", f"{image.width}×{image.height}"
    large = len(data) >= spec.least_bytes
    wide = image.width >= width and image.height >= height
    facts = [
        (large, size if large else f"{size}, under {spec.least_bytes // 1000}"),
        (wide, resolution if wide else f"{resolution}, under {width}×{height}"),
    ]
    try:
        if spec.check_text:
            facts.append(spec.check_text(data))
        if spec.words:
            facts.append(_check_words(spec, data))
    except OcrFailed as failure:
        facts.append((False, f"words not read: {failure.cause}"))
    blank = images.is_blank(image)
    content = hashlib.sha256(data).hexdigest()
    duplicate = next((name for name, other in others.items() if other == content), None)
    facts += [(not blank, "blank" if blank else "not blank")]
    facts += [(not duplicate, f"the same as {duplicate}" if duplicate else "no duplicate")]
    return Inspection(tuple(facts), blank)


def _check_words(spec: ScreenshotSpec, data: bytes) -> tuple[bool, str]:
    text = Ocr().read(data).lower()
    found = [word for word in spec.words if word.lower() in text]
    fact = f"words: {', '.join(found[:4]) or 'none'}"
    if len(found) < spec.hits:
        return False, f"{fact} (needs {spec.hits} of {', '.join(spec.words[:5])})"
    return True, fact


class ScreenshotTaker:
    def __init__(self, run: Run, specs: Sequence[ScreenshotSpec]) -> None:
        self._run = run
        self._screenshots = {spec.name: Screenshot(spec) for spec in specs}
        self._latest = ""
        self._monitors: tuple[Region, ...] = ()

    async def take(self, around: BatchContext | None = None) -> None:
        """Take screenshots until the operator is done. `around` is entered for each batch."""
        run = self._run
        if any(screenshot.spec.words for screenshot in self._screenshots.values()):
            await ensure_installed(run, TESSERACT)
        screen = await desktop(run)
        await self._inspect_existing()
        began_good, error = self._all_good, ""
        while began_good or not self._all_good:
            self._monitors = () if screen.private else tuple(screen.monitors())
            request = await run.ask(self._question(error))
            error = ""
            if request.action == "done":
                break
            try:
                if request.action == "keep":
                    self._save(self._screenshots[request.names[0]])
                else:
                    await run.attempt(self._take_all(request, around or contextlib.nullcontext))
            except (Problem, OSError) as problem:
                if run.hands_free:
                    raise
                error = str(as_problem(problem))
                run.say(error, "warning")
        if run.hands_free:
            self._save_imperfect()
        elif self._all_good and not began_good:
            await run.wait(PREVIEW_S, "Saved. Open this step again to retake a screenshot")

    def _question(self, error: str = "") -> TakeScreenshots:
        screenshots = tuple(self._screenshots.values())
        return TakeScreenshots(screenshots, self._monitors, self._latest, error)

    @property
    def _all_good(self) -> bool:
        return all(screenshot.good for screenshot in self._screenshots.values())

    async def _inspect_existing(self) -> None:
        run = self._run
        if run.hands_free and any(
            each.step is run.step and each.stale_after for each in step_statuses(run.job)
        ):
            return
        run.status("Checking the existing screenshots")

        async def load(spec: ScreenshotSpec) -> None:
            with contextlib.suppress(BadInput):
                data = read_bytes(run.workspace.results / spec.name, SIZE_LIMIT)
                inspection = await self._inspect(spec, data)
                self._screenshots[spec.name] = Screenshot(spec, data, inspection, saved=True)

        await asyncio.gather(*(load(screenshot.spec) for screenshot in self._screenshots.values()))

    async def _take_all(self, request: ScreenshotAction, around: BatchContext) -> None:
        """One screenshot is checked while the next is staged."""
        checks: list[asyncio.Task[None]] = []
        try:
            async with around():
                for name in self._run.progress(request.names, lambda name: f"Staging {name}"):
                    spec = self._screenshots[name].spec
                    data = await self._take(spec, request)
                    checks.append(asyncio.create_task(self._check(spec, data)))
            self._run.status("Checking the screenshots")
            await asyncio.gather(*checks)
        except Exception:
            await asyncio.gather(*checks, return_exceptions=True)  # save what was taken
            raise
        finally:
            for check in checks:
                check.cancel()

    async def _take(self, spec: ScreenshotSpec, request: ScreenshotAction) -> bytes:
        staged = request.action == "stage"
        async with spec.prepare(staged) as window:
            screen = await desktop(self._run)
            if not staged:
                await self._run.wait(COUNTDOWN_S, f"Bring the view to the front for {spec.name}")
            region = request.region or window or screen.monitors()[0]
            data = await asyncio.to_thread(screen.grab, region)
        place = f"{region.left},{region.top},{region.width},{region.height}"
        self._run.record("ran", command=f"mss grab {place}", tools={"mss": version("mss")})
        return data

    async def _inspect(self, spec: ScreenshotSpec, data: bytes) -> Inspection:
        files = self._run.workspace.results.glob("*.png")
        others = {file.name: digest(file) for file in files if file.name != spec.name}
        return await asyncio.to_thread(inspect, spec, data, others)

    async def _check(self, spec: ScreenshotSpec, data: bytes) -> None:
        inspection = await self._inspect(spec, data)
        tries = self._screenshots[spec.name].tries + 1
        screenshot = Screenshot(spec, data, inspection, tries=tries)
        self._screenshots[spec.name], self._latest = screenshot, spec.name
        if inspection.faults:
            faults = "; ".join(inspection.faults)
            self._run.say(f"{spec.name} is not good yet: {faults}.", "warning")
        else:
            self._save(screenshot)
        self._run.show(self._question())

    def _save(self, screenshot: Screenshot) -> None:
        if screenshot.data:
            self._run.save({screenshot.spec.name: screenshot.data})
            self._screenshots[screenshot.spec.name] = replace(screenshot, saved=True)

    def _save_imperfect(self) -> None:
        """With nobody to retake them, save imperfect screenshots too. A blank one is an error."""
        for name, screenshot in list(self._screenshots.items()):
            exists = (self._run.workspace.results / name).exists()
            if screenshot.inspection and not (screenshot.saved or exists):
                if screenshot.inspection.blank:
                    raise Problem(f"{name} came out blank.", "Unlock the screen, and retry.")
                self._save(screenshot)
