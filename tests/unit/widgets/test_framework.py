"""Faults that Textual does not report by itself."""

import asyncio
import importlib
import pkgutil

from textual import work
from textual.app import App
from textual.containers import VerticalScroll
from textual.dom import DOMNode
from textual.message import Message
from textual.screen import Screen
from textual.widgets import Static

import console.tui
import widgets
from console.tui.workers import WorkerOwner
from widgets.common.text_block import TextBlock


def subclasses(kind):
    return {each for child in kind.__subclasses__() for each in (child, *subclasses(child))}


def test_every_handler_is_named_after_a_message():
    for package in (console.tui, widgets):
        for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
            importlib.import_module(module.name)
    ours = [each for each in subclasses(DOMNode) if each.__module__.startswith(("con", "widgets"))]
    handlers = {name for each in ours for name in vars(each) if name.startswith("on_")}
    assert len(handlers) > 20
    assert handlers - {each.handler_name for each in subclasses(Message)} == set()


async def test_text_is_shown_whole_when_a_layout_falls_between_two_updates():
    block = TextBlock("old")
    async with App().run_test() as pilot:
        await pilot.app.mount(VerticalScroll(block))
        await pilot.pause()
        block.update("")
        block.parent._clear_arrangement_cache()
        pilot.app.screen._refresh_layout()
        block.update("heading\nfirst\nsecond")
        async with asyncio.timeout(20):
            while block.size.height != 3:
                await pilot.pause()


async def test_a_worker_never_sees_its_screen_without_its_children():
    class Busy(Screen, WorkerOwner):
        def compose(self):
            yield Static()

        @work
        async def on_mount(self):
            while True:
                self.query_one(Static)
                await asyncio.sleep(0)

    async with App().run_test() as pilot:
        await pilot.app.push_screen(Busy())
    assert pilot.app.return_code in (0, None)
