"""Arranging pgAdmin for each screenshot."""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable, Sequence
from typing import TYPE_CHECKING, Any

import assets
from recipes.core.system.problems import Problem
from recipes.core.system.processes import WILL_RESTART
from recipes.postgres.pgadmin.query_tool import QueryFailed, QueryTool
from recipes.postgres.pgadmin.server import PgAdmin
from recipes.tools.capture.browser import Browser

if TYPE_CHECKING:
    from playwright.async_api import JSHandle, Page

# Toasts such as "Server connected" would cover a corner of the screenshot for some seconds.
NO_TOASTS = ".notistack-SnackbarContainer { display: none }"
NO_MOTION = (
    "*, ::before, ::after { transition: none !important } .MuiTouchRipple-root { display: none }"
)
SHOWS_NAME = """name => [...document.querySelectorAll('#id-properties input[name=name]')]
    .some(field => field.value === name)"""

TALLER_TABLES = """() => {
    for (const title of ['Sessions', 'Locks']) {
        const heading = document.querySelector(`#id-dashboard [title=${title}]`);
        heading.parentElement.style.height = '40vh';
    }
}"""
LOCK_ATTEMPTS = 5
DISCONNECT_S = 2
NODE_TYPES = {"m": "mview", "v": "view", "f": "foreign_table"}


class PgAdminViews:
    """Each `show_` method starts what is not running, and returns when the screen is still."""

    def __init__(self, browser: Browser, pgadmin: PgAdmin) -> None:
        self._browser = browser
        self._pgadmin = pgadmin
        self._opened: tuple[Page, str] | None = None
        self._explorer: JSHandle | None = None
        self._tool: QueryTool | None = None
        self._chart_explorer: JSHandle | None = None
        self._database = 0
        self._lock = asyncio.Lock()

    async def open(self) -> None:
        """Show pgAdmin, connected to the database. Does nothing if it is already shown."""
        await self._arrange("open pgAdmin", lambda: asyncio.sleep(0), settle=False)

    async def show_indexes(self, schema: str, table: str, prefer: Sequence[str] = ()) -> None:
        path = await _tree_path(self._pgadmin.dsn, schema, table)

        async def arrange() -> None:
            page = self._browser.page
            name = await self._explore("showIndexes", self._database, path, list(prefer))
            await self._focus("id-properties")
            await page.wait_for_function(SHOWS_NAME, arg=name)
            await page.evaluate(assets.text("js/pgadmin_definition.js"))

        await self._arrange(f"show the indexes of {table}", arrange)

    async def show_plan(self, sql: str, setting: str = "") -> None:
        """`setting` is a SET statement that the query needs."""
        _require_one_statement(sql)

        async def arrange() -> None:
            if self._tool is None or self._tool.closed:
                await self._explore("selectDatabase", self._database)
                self._tool = await QueryTool.open(self._browser.page)
            await self._focus(self._tool.panel)
            try:
                await self._tool.explain(sql.strip(), setting, self._check_alive)
            except BaseException:
                self._opened = self._tool = None  # its session has been closed
                if not self._browser.alive:  # or else nothing would end its query, and its locks
                    await self._pgadmin.stop()
                raise

        await self._arrange("show the plan", arrange)

    async def show_node(
        self, node_type: str, relation: str | None, alias: str | None = None
    ) -> None:
        async def arrange() -> None:
            await (await self._shown_plan()).show_node(node_type, relation, alias)

        await self._arrange("show the node's details", arrange, retry=False)

    async def show_statistics(self) -> None:
        async def arrange() -> None:
            await (await self._shown_plan()).show_statistics()

        await self._arrange("show the plan's statistics", arrange, retry=False)

    async def open_dashboard(self) -> None:
        """Restart the charts. They collect for as long as nothing else is shown."""

        async def arrange() -> None:
            page = self._browser.page
            await self._dashboard_tab("Activity")
            # The charts start over whenever their subject changes.
            await self._explore("selectServer")
            await page.locator("#id-dashboard").get_by_text("Server sessions").wait_for()
            await self._explore("selectDatabase", self._database)
            await page.locator("#id-dashboard").get_by_text("Database sessions").wait_for()
            self._chart_explorer = self._explorer

        await self._arrange("open the dashboard", arrange, settle=False)

    async def show_activity(self) -> None:
        async def arrange() -> None:
            if self._chart_explorer not in (None, self._explorer):
                self._chart_explorer = None
                cause = "pgAdmin was opened again, and its charts lost their curves."
                raise Problem(cause, "Retry.")
            await self._dashboard_tab("Activity")
            await self._browser.page.locator("#id-dashboard canvas").first.wait_for()

        await self._arrange("show the dashboard", arrange, retry=False)

    async def show_locks(self) -> None:
        async def arrange() -> None:
            page = self._browser.page
            # A lock lasts only as long as its query, so one sample may show none.
            for _ in range(LOCK_ATTEMPTS):
                await self._dashboard_tab("Activity")
                async with page.expect_response("**/dashboard/activity/**") as request:
                    await self._dashboard_tab("State")
                await (await request.value).finished()
                await page.evaluate(TALLER_TABLES)
                locks = page.locator(".SectionContainer-root", has=page.locator("[title=Locks]"))
                await locks.locator(".pgrt-row").first.wait_for()
                if await locks.locator(".pgrt-row").count() > 1:  # one is pgAdmin's own
                    return

        await self._arrange("show the sessions and locks", arrange)

    async def _arrange(
        self,
        what: str,
        arrange: Callable[[], Awaitable[None]],
        *,
        retry: bool = True,
        settle: bool = True,
    ) -> None:
        """The operator may have left the page in any state, so retry once on a fresh page."""
        async with self._lock:
            for last in (not retry or self._opened is None, True):
                starts = self._browser.start(), self._pgadmin.start()
                for result in await asyncio.gather(*starts, return_exceptions=True):
                    if isinstance(result, BaseException):
                        raise result
                try:
                    with self._browser.driving(what):
                        await self._load()
                        await arrange()
                    break
                except QueryFailed:
                    raise
                except Problem:
                    self._opened = None
                    if self._browser.alive:
                        self._check_alive()
                    if last or not self._browser.alive:
                        raise
            if settle:
                await self._browser.settle()

    async def _load(self) -> None:
        page = self._browser.page
        same_page = self._opened == (page, self._pgadmin.url)
        if same_page and await page.evaluate("'prepared' in window"):
            return
        self._opened = self._tool = None
        with contextlib.suppress(Exception):  # or the old page's sessions linger in the dashboard
            await asyncio.wait_for(self._explore("disconnect"), DISCONNECT_S)
        self._database = await _database_id(self._pgadmin.dsn)
        # In a session that was connected before, pgAdmin may clear the tree at any moment.
        await page.goto("about:blank")
        await page.context.clear_cookies()
        await page.goto(self._pgadmin.url)
        await page.locator(".file-entry").first.wait_for()
        await page.add_style_tag(content=NO_TOASTS + NO_MOTION)
        self._explorer = await page.evaluate_handle(assets.text("js/pgadmin_explorer.js"))
        await self._explore("selectDatabase", self._database)
        await page.locator("#pg-spinner").wait_for(state="hidden")
        await page.evaluate("window.prepared = true")
        self._opened = page, self._pgadmin.url

    def _check_alive(self) -> None:
        if not self._browser.alive:
            raise Problem("The browser was closed or it crashed.", WILL_RESTART)
        if not self._pgadmin.alive:
            raise Problem(f"pgAdmin has stopped. Its log is {self._pgadmin.log}.", WILL_RESTART)

    async def _explore(self, name: str, *arguments: object) -> Any:
        assert self._explorer
        return await self._explorer.evaluate("(e, [name, a]) => e[name](...a)", [name, arguments])

    async def _focus(self, panel: str) -> None:
        tab = self._browser.page.locator(f'.dock-tab-btn[id$="-tab-{panel}"]')
        if not await tab.count():
            raise Problem("A tab of pgAdmin has been closed.", "Retry: it will be opened again.")
        await tab.dispatch_event("click")

    async def _shown_plan(self) -> QueryTool:
        if self._tool is None or self._tool.closed:
            fix = "Take the screenshot of the plan first."
            raise Problem("pgAdmin is not showing a plan.", fix)
        await self._focus(self._tool.panel)
        return self._tool

    async def _dashboard_tab(self, name: str) -> None:
        await self._focus("id-dashboard")
        await self._explore("selectDatabase", self._database)
        tab = self._browser.page.locator("#id-dashboard [role=tab]", has_text=name).first
        await tab.dispatch_event("click")


async def _database_id(dsn: str) -> int:
    rows = await _query(dsn, "SELECT oid FROM pg_database WHERE datname = current_database()")
    return int(rows[0][0])


async def _tree_path(dsn: str, schema: str, table: str) -> list[list[str | int]]:
    """The type and oid of each tree node down to the table, or 0 for a folder."""
    # The tree is walked by oid, since names can be ambiguous.
    rows = await _query(dsn, assets.text("sql/pgadmin_tree_path.sql"), schema=schema, table=table)
    if not rows:
        raise Problem(f"The database has no table {schema}.{table}.", "Load the schema first.")
    (namespace, oid, kind), *partitions = rows
    top = NODE_TYPES.get(kind, "table")
    path: list[list[str | int]] = [["coll-schema", 0], ["schema", namespace]]
    path += [[f"coll-{top}", 0], [top, oid]]
    for _, oid, _ in partitions:
        path += [["coll-partition", 0], ["partition", oid]]
    return path


async def _query(dsn: str, query: str, **values: str) -> list[tuple[Any, ...]]:
    import psycopg

    try:
        async with await psycopg.AsyncConnection.connect(dsn, connect_timeout=10) as connection:
            return await (await connection.execute(query.encode(), values)).fetchall()
    except psycopg.Error as error:
        cause = f"The database did not answer: {' '.join(str(error).split())}"
        raise Problem(cause, "Start Postgres, and retry.") from error


def _require_one_statement(sql: str) -> None:
    """A second statement could end the transaction that keeps the first from being committed."""
    import postgast

    try:
        count = len(postgast.split(sql))
    except (postgast.PgQueryError, ValueError) as error:
        raise QueryFailed(f"The query can't be read: {error}", "Correct it and retry.") from error
    if count != 1:
        raise QueryFailed(f"A plan is of one statement, and this text has {count}.")
