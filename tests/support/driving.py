"""Driving the console as an operator does."""

import asyncio
import time
from contextlib import ExitStack, asynccontextmanager

from console.tui.app import ConsoleApp
from console.tui.screens.recipe.screen import RecipeScreen

PATIENCE_S = 60


@asynccontextmanager
async def console(job, size=(160, 45), screen=RecipeScreen):
    """A pilot for the console on `job`. Leaving stops all that it started."""
    with ExitStack() as cleanup:
        async with ConsoleApp(screen(job, cleanup), cleanup).run_test(size=size) as pilot:
            await pilot.pause()
            yield pilot


def text(pilot):
    """What is on the screen."""
    strips = pilot.app.screen._compositor.render_strips()
    return "\n".join(strip.text for strip in strips)


def _progress(pilot):
    """What a running step last reported: its progress and its output."""
    screen = pilot.app.screen
    lines = [each._progress for each in screen.query("ProgressLine")]
    return lines, [log.lines[-1] for log in screen.query("OutputLog") if log.lines]


async def until(pilot, wanted, patience_s=PATIENCE_S):
    """Wait for words on the screen, or for a function to return something true.

    The time allowed starts again whenever a step reports progress.
    """
    holds = wanted if callable(wanted) else lambda: wanted in text(pilot)
    seen = deadline = None
    while not holds():
        if (progress := _progress(pilot)) != seen:
            seen, deadline = progress, time.monotonic() + patience_s
        assert pilot.app.is_running, f"the app ended before {wanted!r}"
        assert time.monotonic() < deadline, f"never saw {wanted!r} in\n{text(pilot)}"
        await asyncio.sleep(0.1)


async def press(pilot, keys, then):
    await pilot.press(*keys.split())
    await until(pilot, then)


async def answer(pilot, keys, then):
    """Press keys in a question's pane, once the step is waiting there."""
    await until(pilot, lambda: pilot.app.screen.pane and pilot.app.screen.pane.waiting)
    await pilot.pause()
    await press(pilot, keys, then)
