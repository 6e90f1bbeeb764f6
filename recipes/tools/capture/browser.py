"""A real Chromium window on the desktop, driven by Playwright."""

import asyncio
import contextlib
import os
import shutil
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import psutil

from recipes.core.system import settings
from recipes.core.system.problems import Problem
from recipes.core.system.processes import WILL_RESTART, Processes, ProcessGroup
from recipes.core.system.signals import survives_hang_up
from recipes.tools import apparmor
from recipes.tools.capture.dependencies import CHROMIUM
from recipes.tools.capture.desktop import Desktop, Region

if TYPE_CHECKING:
    from playwright.async_api import BrowserContext, Page, Playwright

WIDTH, HEIGHT = 1920, 1200
MIN_SHRINK = 0.8
TIMEOUT_S = 60
SETTLE_S = 5
STILL_S = 0.08
CLOSE_S = 3
ARGUMENTS = (
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--no-first-run",
    "--disable-infobars",
    "--test-type",  # no warning bar about these switches
    "--disable-lcd-text",  # coloured fringes cost OCR words
    "--force-prefers-reduced-motion",
    "--lang=en-US",
)
# A covered window paints no frames, so the wait for them is bounded.
PAINTED = """() => new Promise(done => {
    requestAnimationFrame(() => requestAnimationFrame(done));
    setTimeout(done, 2000);
})"""
WINDOW = "[screenX, screenY, outerWidth, outerHeight]"
SANDBOX_VARIABLE = "OPSCONSOLE_BROWSER_SANDBOX"
# Node.js undoes `nohup` when it starts.
IGNORE_HANG_UP = "--import=data:text/javascript,process.on('SIGHUP',()=>{})"


class NoSandbox(Problem):
    """The system keeps Chromium from starting its sandbox."""


@dataclass(eq=False)
class Browser:
    """`home` is a folder that only this user can read; it holds the profile and the log."""

    home: Path
    processes: Processes
    desktop: Desktop
    scale: float = 1.25
    dark: bool = False
    extra_args: Sequence[str] = ()

    def __post_init__(self) -> None:
        self._zoom = self.scale
        self._groups: list[ProcessGroup] = []
        self._driver: psutil.Process | None = None
        self._playwright: Playwright | None = None
        self._context: BrowserContext | None = None
        self._page: Page | None = None
        self._profile: Path | None = None
        self._crashed = False

    @property
    def page(self) -> "Page":
        if self._page is None:
            raise Problem("The browser is not running.", WILL_RESTART)
        return self._page

    @property
    def alive(self) -> bool:
        shown = self._page is not None and not self._page.is_closed() and not self._crashed
        return shown and self.desktop.alive and bool(self._driver and self._driver.is_running())

    def failure(self) -> Problem:
        return Problem("The browser was closed, or crashed, in mid-step.", WILL_RESTART)

    async def start(self) -> None:
        """Open the window, and the desktop if needed. Processes that have died are restarted."""
        if self.alive:
            return
        await self.stop()
        program = CHROMIUM.require()
        await self.desktop.start()
        try:
            self._playwright = await self._start_driver()
            await self._launch(self._playwright, program)
        except BaseException:
            await self.stop()
            raise

    async def stop(self) -> None:
        context, playwright, groups = self._context, self._playwright, self._groups
        self._context = self._playwright = self._page = None
        self._groups = []
        for close in (context and context.close, playwright and playwright.stop):
            if close:
                with contextlib.suppress(Exception):  # whatever does not close is stopped below
                    await asyncio.wait_for(close(), CLOSE_S)
        for group in groups:
            await self.processes.stop(group)
        if self._profile:
            await asyncio.to_thread(shutil.rmtree, self._profile, ignore_errors=True)

    async def region(self) -> Region:
        """Where the window is, after bringing it to the front."""
        with self.driving("find its window"):
            await self.page.bring_to_front()
            if self.desktop.private:
                return self.desktop.monitors()[0]
            return Region(*(round(n * self._zoom) for n in await self.page.evaluate(WINDOW)))

    async def settle(self) -> None:
        """Move the pointer away, and wait up to `SETTLE_S` for the screen to stop changing."""
        region = await self.region()
        deadline = time.monotonic() + SETTLE_S
        before = None
        with self.driving("finish drawing"):
            await self.page.mouse.move(0, 0)
            while time.monotonic() < deadline:
                await self.page.evaluate(PAINTED)
                now = await asyncio.to_thread(self.desktop.pixels, region)
                if now == before:
                    return
                before = now
                await asyncio.sleep(STILL_S)

    @contextlib.contextmanager
    def driving(self, what: str) -> Iterator[None]:
        """Turn Playwright's errors into Problems. `what` follows "could not": "show the plan"."""
        from playwright.async_api import Error

        try:
            yield
        except Problem:
            raise
        except Exception as error:
            # The rest of the message is a call log, which may hold an address with its key.
            reason = str(error).partition("\n")[0].partition(" at http")[0]
            if not self.alive or "has been closed" in reason or "Connection closed" in reason:
                self._crashed = True
                gone = "it was closed or it crashed" if self.desktop.alive else "its display died"
                raise Problem(f"The browser could not {what}: {gone}.", WILL_RESTART) from error
            if not isinstance(error, Error):
                raise
            fix = "Retry, or arrange the view by hand."
            raise Problem(f"The browser could not {what}: {reason}", fix) from error

    async def _start_driver(self) -> "Playwright":
        """Playwright takes no options for its driver, so that is found among our children."""
        from playwright.async_api import async_playwright

        known = _drivers()
        with (self.home / "playwright.log").open("w") as log, _driver_environment():
            starting = asyncio.ensure_future(async_playwright().start())
            while not (new := _drivers() - known) and not starting.done():
                with contextlib.redirect_stderr(log):  # the driver inherits it
                    await asyncio.sleep(0)
        group = self.processes.group("Playwright")
        if new:
            self._driver = new.pop()
            group.pid, group.born = self._driver.pid, self._driver.create_time()
        self._groups = [self.processes.group("Chromium"), group]
        try:
            return await asyncio.shield(starting)
        except asyncio.CancelledError:  # half started, it would complain when the loop ends
            with contextlib.suppress(Exception):
                self._playwright = await starting
            raise
        except Exception as error:
            cause = f"Playwright did not start: {error}"
            raise Problem(cause, f"Its log is {log.name}.") from error

    async def _launch(self, playwright: "Playwright", program: Path) -> None:
        from playwright.async_api import Error

        self._profile = Path(tempfile.mkdtemp(prefix="chromium-", dir=self.home))
        sandbox = os.geteuid() != 0 and wants_sandbox()
        try:
            self._context = await playwright.chromium.launch_persistent_context(
                self._profile,
                executable_path=program,
                headless=False,
                no_viewport=True,
                chromium_sandbox=sandbox,
                color_scheme="dark" if self.dark else "light",
                args=[*ARGUMENTS, *self._display_arguments(), *self.extra_args],
                ignore_default_args=["--enable-automation"],
                env={
                    **os.environ,
                    **self.desktop.environment,
                    **self._groups[0].environment,
                    "CHROME_CONFIG_HOME": str(self._profile),  # its crash reports go there
                },
                handle_sigint=False,
                handle_sighup=False,
                timeout=TIMEOUT_S * 1000,
            )
            self._context.set_default_timeout(TIMEOUT_S * 1000)
            self._page = next(iter(self._context.pages), None) or await self._context.new_page()
        except Error as error:
            raise self._launch_problem(program, error.message, sandbox) from error
        self._crashed = False
        self._page.on("crash", lambda _: setattr(self, "_crashed", True))

    def _display_arguments(self) -> list[str]:
        monitor = self.desktop.monitors()[0]
        width, height = min(WIDTH, monitor.width), min(HEIGHT, monitor.height)
        arguments = ["--force-dark-mode"] if self.dark else []
        if sys.platform == "darwin":  # windows and mss both count in points there
            self._zoom = 1
        else:
            shrink = max(MIN_SHRINK, min(width / WIDTH, height / HEIGHT))
            self._zoom = max(1, round(self.scale * shrink * 4) / 4)
            arguments += ["--ozone-platform=x11", f"--force-device-scale-factor={self._zoom}"]
        if self.desktop.private:
            arguments.append("--disable-gpu")
            # Chromium takes a pixel off a window that is exactly as large as the screen.
            width, height = width + 2, height + 2
        pixels = (monitor.left, monitor.top, width, height)
        left, top, width, height = (round(n / self._zoom) for n in pixels)
        return [*arguments, f"--window-position={left},{top}", f"--window-size={width},{height}"]

    def _launch_problem(self, program: Path, message: str, sandbox: bool) -> Problem:
        log = self.home / "chromium.log"
        log.write_text(message)
        signs = ("sandboxing failed", "usable sandbox", "suid sandbox", "new namespace")
        if sandbox and any(sign in message.lower() for sign in signs):
            who, allow = "this system", "Install the system's Chrome or chromium-sandbox."
            if apparmor.restricts_namespaces():
                who, allow = "AppArmor", f"Install Google Chrome, or run `{apparmor.ALLOW}`."
            return NoSandbox(
                f"{program} can't start its sandbox: {who} denies it user namespaces.",
                f"{allow} To go without a sandbox, set {SANDBOX_VARIABLE}=0, "
                "or `sandbox = false` in the [browser] settings.",
            )
        errors = [line.partition("[err]")[2] for line in message.splitlines() if "[err]" in line]
        reason = errors[-1] if errors else message.partition("\n")[0]
        return Problem(
            f"{program} did not start: {reason.strip()}",
            f"Its log is {log}. Run `opsconsole doctor`, or name another in OPSCONSOLE_BROWSER.",
        )


def wants_sandbox() -> bool:
    return settings.switch(SANDBOX_VARIABLE, "browser", "sandbox", default=True)


@contextlib.contextmanager
def _driver_environment() -> Iterator[None]:
    """The driver takes this process's environment, and stays in its process group."""
    given = os.environ.get("NODE_OPTIONS")
    if survives_hang_up():
        os.environ["NODE_OPTIONS"] = f"{given or ''} {IGNORE_HANG_UP}"
    try:
        yield
    finally:
        os.environ.pop("NODE_OPTIONS", None)
        if given is not None:
            os.environ["NODE_OPTIONS"] = given


def _drivers() -> set[psutil.Process]:
    found = set()
    for child in psutil.Process().children():
        with contextlib.suppress(psutil.Error):
            if child.cmdline()[-1:] == ["run-driver"]:
                found.add(child)
    return found
