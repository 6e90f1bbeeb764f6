"""The panes of the console on any task: side by side, or as tabs where there is no room."""

from contextlib import ExitStack
from dataclasses import replace

from textual import events
from textual.content import Content
from textual.reactive import Reactive
from textual.widget import Widget

import assets
from console.tui.app import WIDE_FROM
from console.tui.screens.taskfile.screen import TaskFileScreen
from recipes.core.engine.recipe import Job
from recipes.core.system import paths
from recipes.core.system.keys import defaults, key_name, rebindings
from widgets.common.keys import bindings
from widgets.common.tab_line import TabLine
from widgets.terminal.terminal import FUNCTION_KEY, Terminal

# The title of each tab, and the id of its key.
TABS = {
    "prompt": ("Prompt", "task.prompt"),
    "files": ("Files", "console.steps"),
    "terminal": ("Terminal", "console.current_step"),
    "checklist": ("Checklist", "console.checklist"),
    "reply": ("Reply", "task.reply"),
}
# What each tab shows, when it is shown alone. "work" is a step that is running.
PARTS = {
    "prompt": {"left", "prompt"},
    "files": {"right", "top", "side"},
    "terminal": {"right", "top", "terminal", "summary"},
    "checklist": {"right", "grades"},
    "reply": {"left", "prompt", "reply", "summary"},
    "work": {"right", "top", "work"},
}
ALL_PARTS = set().union(*PARTS.values())
KEY_STYLE = "bold $text-accent"
PART_BY_CONTAINER = {"side": "files", "grades": "checklist"}
FOCUS = {"checklist": "#checklist FittedRows", "work": "StepCard"}


class TaskPanes(TaskFileScreen):
    DEFAULT_CSS = assets.text("styles/task.tcss")
    AUTO_FOCUS = "#prompt"
    BINDINGS = bindings("TaskPanes")

    # Textual would draw the whole screen again, though only two panes change.
    focused: Reactive[Widget | None] = Reactive(None, repaint=False)

    def __init__(self, job: Job, cleanup: ExitStack) -> None:
        super().__init__(job, cleanup)
        self._tab = "prompt"
        self._titles: dict[str, str] = {}
        self._zoomed = False
        # A key with priority moves the focus before the next key is routed. But Textual would let
        # a rebound one take a letter from the terminal or the reply box.
        rebound = rebindings(paths.settings_file())
        for bound in self._bindings.key_to_bindings.values():
            bound[:] = [replace(b, priority=False) if b.id in rebound else b for b in bound]

    @property
    def _is_wide(self) -> bool:
        return self.app.size.width >= WIDE_FROM

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "zoom":
            return self._is_wide
        return super().check_action(action, parameters)

    def action_tab(self, name: str) -> None:
        """With no step running, the work is in the terminal."""
        if name == "work" and not self.running:
            name = "terminal"
        self._show_tab(name)
        if name == "work" and self.pane:
            self.pane.take_focus()
        else:
            self.set_focus(self.query_one(FOCUS.get(name, f"#{name}")), scroll_visible=False)

    def action_prompt(self) -> None:
        self.action_tab("prompt")

    def action_files(self) -> None:
        self.action_tab("files")

    def action_score(self) -> None:
        self.action_tab("checklist")

    def action_zoom(self) -> None:
        self._zoomed = not self._zoomed
        self._show_tab(self._tab)

    def action_next_pane(self) -> None:
        """Tab reaches the panes that are behind tabs too."""
        steps = self.query_one("#steps")
        if self._tab == "work" and self.pane:
            self.focus_next()
        elif self.query_one("#files").has_focus and steps.display:
            self.set_focus(steps)
        elif self.query_one("#checklist").has_focus_within:
            self.set_focus(self.query_one("#explanation"))
        else:
            names = [*TABS, "prompt", "work", "terminal"]
            self.action_tab(names[names.index(self._tab) + 1])

    def on_tab_line_chosen(self, event: TabLine.Chosen) -> None:
        event.prevent_default()
        self.action_tab(list(TABS)[event.index])

    def on_descendant_focus(self, event: events.DescendantFocus | None = None) -> None:
        if event:
            event.prevent_default()
        for node in self.focused.ancestors_with_self if self.focused else ():
            if (name := PART_BY_CONTAINER.get(node.id or "", node.id)) in PARTS:
                self._show_tab(name)
                return

    def on_resize(self) -> None:
        self._show_tab(self._tab)

    def on_terminal_program_changed(self) -> None:
        self._show_tab(self._tab)

    def _show_tab(self, name: str) -> None:
        self._tab = name
        tabbed = self._zoomed or not self._is_wide
        covered = {"terminal", "side", "grades"} if name == "work" else {"work"}
        shown = PARTS[name] if tabbed else ALL_PARTS - {"summary", *covered}
        # Not by a class on the screen, which would have every widget styled again.
        for part in ALL_PARTS:
            self.query_one(f"#{part}").display = part in shown
        tabs = self.query_one("#tabs", TabLine)
        tabs.display = tabbed
        program = self.query_one(Terminal).program
        labels = []
        for each, (title, key) in TABS.items():
            labels.append(Content.assemble((self._key_for(key, program), KEY_STYLE), title))
            lead = Content.styled("" if tabbed else f"{key_name(key)} ", KEY_STYLE)
            label = lead + self._pane_title(each, title, program)
            if self._titles.get(each) != label.plain:  # setting one draws the whole pane again
                self._titles[each] = label.plain
                self.query_one(f"#{each}").border_title = label
        if tabbed:
            tabs.show(labels, list(TABS).index(name) if name in TABS else -1)

    def _key_for(self, id: str, program: str) -> str:
        """The key that works now: where text is typed, only a function key does."""
        if self._tab not in ("terminal", "reply"):
            return f"{key_name(id)} "
        if self._tab == "terminal" and program:
            return ""
        keys = rebindings(paths.settings_file()).get(id, defaults()[id]).split(",")
        return next((f"{key} " for key in keys if FUNCTION_KEY.fullmatch(key)), "")

    def _pane_title(self, name: str, title: str, program: str) -> str:
        return f"{title} · {program}" if name == "terminal" and program else title
