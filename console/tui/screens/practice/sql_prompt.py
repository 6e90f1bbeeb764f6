"""A SQL prompt on an exercise's database."""

from textual.app import ComposeResult
from textual.content import Content
from textual.screen import Screen

from recipes.postgres.practice.checker import QueryChecker
from recipes.postgres.sql.workload import Query
from recipes.postgres.teaching.prompt.sql_history import History
from recipes.postgres.teaching.prompt.sql_session import Mode, SqlSession
from widgets.common.key_line import KeyLine
from widgets.common.keys import bindings
from widgets.common.text_block import TextBlock
from widgets.sql.prompt import SqlPrompt


class PracticePromptScreen(Screen[None]):
    BINDINGS = bindings("PracticePromptScreen")
    AUTO_FOCUS = "PromptField"
    DEFAULT_CSS = """
    PracticePromptScreen {
        & > #title { padding: 0 1; background: $panel; }
        & > SqlPrompt { padding: 0 1; }
    }
    """

    def __init__(self, checker: QueryChecker, history: History) -> None:
        super().__init__()
        query = Query("Q1", "The slow query", checker.case.query)
        self._session = SqlSession(checker.dsn, Mode.BASELINE, [query], history)

    def compose(self) -> ComposeResult:
        about = "  :Q1 is the slow query. Nothing here counts as an attempt."
        yield TextBlock(Content.assemble(("SQL prompt", "bold"), about), id="title")
        yield SqlPrompt(self._session)
        yield KeyLine()

    def on_sql_prompt_left(self) -> None:
        self.dismiss()
