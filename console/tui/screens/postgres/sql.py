"""The SQL prompt on the recipe's database."""

import contextlib

from textual.app import ComposeResult
from textual.screen import Screen

from recipes.core.engine.recipe import Job
from recipes.core.system.problems import Problem
from recipes.postgres import saved_results
from recipes.postgres.server.service import ExternalServer, Server
from recipes.postgres.sql.workload import Query
from recipes.postgres.steps.support.measure import TIMEOUT_S
from recipes.postgres.teaching.prompt.sql_history import History
from recipes.postgres.teaching.prompt.sql_session import Mode, SqlSession
from widgets.common.key_line import KeyLine
from widgets.common.keys import bindings
from widgets.common.text_block import TextBlock
from widgets.sql.prompt import SqlPrompt


class SqlScreen(Screen[None]):
    AUTO_FOCUS = "PromptField"
    DEFAULT_CSS = """
    SqlScreen > #title { height: 1; padding: 0 1; background: $panel; text-style: bold; }
    SqlScreen > SqlPrompt { padding: 0 1; }
    """
    BINDINGS = bindings("SqlScreen")

    def __init__(self, job: Job, server: Server) -> None:
        super().__init__()
        queries: tuple[Query, ...] = ()
        with contextlib.suppress(Problem):  # the prompt is of use without them
            queries = saved_results.queries(job.workspace)
        self._place, mode = "the private cluster", Mode.BASELINE
        if isinstance(server, ExternalServer):
            self._place, mode = server.place, Mode.SHARED
        # What is typed may hold the user's data, so it stays out of the workspace.
        history = History(job.workspace.private_dir / "sql-history.json")
        timeout_s = job.options.get("timeout") or TIMEOUT_S
        self._session = SqlSession(server.dsn, mode, queries, history, timeout_s)

    def compose(self) -> ComposeResult:
        yield TextBlock(f"SQL · {self._place}", id="title")
        yield SqlPrompt(self._session)
        yield KeyLine()

    def on_sql_prompt_left(self) -> None:
        self.dismiss()
