"""A SQL prompt with history, completion and cancel, which draws EXPLAIN as a tree."""

import asyncio
from collections.abc import Awaitable, Callable

from textual.app import ComposeResult
from textual.containers import Vertical
from textual.content import Content
from textual.message import Message

from recipes.core.system.keys import key_name
from recipes.core.system.problems import as_problem
from recipes.postgres.plans.rows import headline
from recipes.postgres.plans.units import counted, printable
from recipes.postgres.teaching.prompt.sql_results import Explained, Result
from recipes.postgres.teaching.prompt.sql_session import Mode, SqlSession
from widgets.common.keys import bindings
from widgets.common.text_block import TextBlock
from widgets.plan.tree import PlanTree
from widgets.sql.field import SqlField
from widgets.sql.transcript import Transcript

WELCOME = {
    Mode.SCRATCH: "Changes roll back unless you \\keep them.",
    Mode.BASELINE: "Changes roll back when you leave, and no other step sees them.",
    Mode.SHARED: "This is your own server, so the prompt only reads.",
}


class PromptField(SqlField):
    BINDINGS = bindings("PromptField")

    def action_recall(self, by: int) -> None:
        if by < 0 and not self.at_first_row:
            self.action_cursor_up()
        elif by > 0 and not self.at_last_row:
            self.action_cursor_down()
        else:
            self.query_ancestor(SqlPrompt).recall(by)

    def submit(self, text: str) -> None:
        """At once, so that the field is emptied before the next letter arrives."""
        self.query_ancestor(SqlPrompt).enter(text)

    def complete(self) -> None:
        self.query_ancestor(SqlPrompt).complete()

    def action_new_line(self) -> None:
        self.insert("\n")

    def action_scroll_output(self, pages: int) -> None:
        self.query_ancestor(SqlPrompt).scroll_output(pages)


class SqlPrompt(Vertical):
    """It closes its session when it is removed, which rolls back what was not kept."""

    DEFAULT_CSS = """
    SqlPrompt {
        height: 1fr;
        & > Transcript, & > PlanTree { height: 1fr; }
        & > PlanTree { border-top: solid $foreground 30%; border-title-color: $text; }
        & > #sql-state { max-height: 2; color: $text-muted; }
        & > PlanTree, &.-tree > Transcript { display: none; }
        &.-tree > PlanTree { display: block; }
    }
    """
    BINDINGS = bindings("SqlPrompt")

    class Ran(Message):
        """An entry has ended, well or badly."""

    class Left(Message):
        """The operator typed \\q."""

    def __init__(self, session: SqlSession, id: str | None = None) -> None:
        super().__init__(id=id)
        self.session = session
        self._work: asyncio.Task[None] | None = None
        self._entries_running = 0
        self._as_tree = True
        self._has_plan = False
        self._recalled = 0  # how many entries back
        self._draft = ""

    @property
    def busy(self) -> bool:
        return self._entries_running > 0

    def compose(self) -> ComposeResult:
        example = f":{self.session.queries[0].id}" if self.session.queries else "SELECT …"
        yield Transcript()
        yield PlanTree()
        yield TextBlock(id="sql-state")
        yield PromptField(f"EXPLAIN ANALYZE {example}")

    def on_mount(self) -> None:
        welcome = f"{WELCOME[self.session.mode]}\n\\d lists the tables, and \\? the commands."
        self.query_one(Transcript).say(welcome)
        self._start(self.session.load_names)
        self._show_state()

    async def on_unmount(self) -> None:
        if self._work:
            self._stop()
            await asyncio.wait([self._work])
        await self.session.close()

    def focus_field(self) -> None:
        self.screen.set_focus(self.query_one(PromptField))

    def enter(self, text: str) -> None:
        if self.busy:
            self.notify(f"Still running. {key_name('sql.cancel')} cancels.", timeout=2)
            return
        self.query_one(PromptField).put("")
        if text.rstrip(";") in ("\\q", "quit", "exit"):
            self.post_message(self.Left())
            return
        self.session.history.add(text)
        self._recalled, self._has_plan = 0, False
        self.query_one(Transcript).say(f"=> {text}", "text-primary")
        self._entries_running += 1
        self._start(lambda: self.session.run(text, self._show_result))
        assert self._work
        self._work.add_done_callback(self._entry_ended)
        self._show_state()

    def _start(self, work: Callable[[], Awaitable[None]]) -> None:
        earlier, transcript = self._work, self.query_one(Transcript)

        async def run() -> None:
            try:
                if earlier:
                    await earlier
                await work()
            except asyncio.CancelledError:
                transcript.say("Cancelled.", "text-warning")
            except Exception as error:
                self._has_plan = False
                transcript.say(str(as_problem(error)), "text-error")

        self._work = asyncio.create_task(run())

    def _entry_ended(self, task: asyncio.Task[None]) -> None:
        self._entries_running -= 1
        self.post_message(self.Ran())

    def on_sql_prompt_ran(self) -> None:
        self._show_state()

    def _show_result(self, result: Result) -> None:
        if not self.is_running:
            return
        self.query_one(Transcript).show(result)
        if isinstance(result, Explained) and result.plan:
            self._has_plan = True
            tree = self.query_one(PlanTree)
            tree.show(result.plan)
            tree.border_title = Content(headline(result.plan))

    def _show_state(self) -> None:
        session = self.session
        self.set_class(self._has_plan and self._as_tree and not self.busy, "-tree")
        parts = ["Running…"] if self.busy else []
        if session.changes:
            parts.append(f"{counted(len(session.changes), 'change')} to \\keep or \\undo")
        if session.kept:
            parts.append(f"{len(session.kept)} kept")
        if session.settings:
            parts.append(counted(len(session.settings), "setting"))
        self.query_one("#sql-state", TextBlock).update(" · ".join(parts) or "No open changes")
        self.refresh_bindings()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return {"cancel": self.busy, "flip": self._has_plan, "switch": self._has_plan}.get(
            action, True
        )

    def action_cancel(self) -> None:
        self._stop()

    def _stop(self) -> None:
        if self._work and not self._work.cancelling():  # a second would cut the clean-up short
            self._work.cancel()

    def action_flip(self) -> None:
        self._as_tree = not self._as_tree
        self.focus_field()
        self._show_state()

    def action_switch(self) -> None:
        if self.query_one(PromptField).has_focus:
            self.query_one(PlanTree if self.has_class("-tree") else Transcript).focus()
        else:
            self.focus_field()

    def scroll_output(self, pages: int) -> None:
        if self.has_class("-tree"):
            self.query_one(PlanTree).action_page(pages)
        else:
            output = self.query_one(Transcript)
            output.scroll_relative(y=pages * (output.size.height - 1), animate=False)

    def recall(self, by: int) -> None:
        field, entries = self.query_one(PromptField), self.session.history.entries
        if not self._recalled:
            self._draft = field.text
        if 0 <= (back := self._recalled - by) <= len(entries):
            self._recalled = back
            field.put(entries[-back] if back else self._draft)

    def complete(self) -> None:
        candidates = self.query_one(PromptField).complete_word(self.session.names)
        self._show_state()
        if len(candidates) > 1:
            self.query_one("#sql-state", TextBlock).update(printable("  ".join(candidates[:40])))
