"""The pgAdmin views, as screenshots to take."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from dataclasses import asdict

import assets
from recipes.core.engine.run import Run
from recipes.core.system.problems import Problem
from recipes.postgres import deliverables as task
from recipes.postgres.pgadmin.dependency import PGADMIN
from recipes.postgres.pgadmin.server import PgAdmin
from recipes.postgres.pgadmin.views import PgAdminViews
from recipes.postgres.server import connection as database
from recipes.postgres.server.service import running_pgadmin
from recipes.postgres.sql.workload import Query
from recipes.postgres.steps.support.load import load
from recipes.postgres.steps.support.measure import search_path
from recipes.tools.capture.browser import Browser
from recipes.tools.capture.browser_service import open_browser
from recipes.tools.capture.dependencies import CHROMIUM, DRIVER
from recipes.tools.capture.desktop import Region
from recipes.tools.capture.screenshot_step import ScreenshotSpec, desktop
from recipes.tools.install.on_demand import ensure_installed, versions

WINDOW_S = 30
Arrange = Callable[[PgAdminViews], Awaitable[None]]


class PgAdminWindow:
    """pgAdmin in its browser window."""

    def __init__(self, browser: Browser, pgadmin: PgAdmin, status: Callable[[str], None]) -> None:
        self._status = status
        self.browser = browser
        self.views = PgAdminViews(browser, pgadmin)
        self._pgadmin = pgadmin

    @property
    def alive(self) -> bool:
        return self.browser.alive and self._pgadmin.alive

    def failure(self) -> Problem:
        return self.browser.failure()

    async def start(self) -> None:
        self._status("Starting the browser")
        await self.browser.start()
        self._status("Opening pgAdmin")
        await self.views.open()

    async def stop(self) -> None:
        await self.browser.stop()


class ScreenshotSpecs:
    """Describes the screenshots of one step."""

    def __init__(self, run: Run) -> None:
        self._run = run
        self._plan_in_view: str | None = None
        self._recorded = False

    def indexes(
        self, name: str, must_show: str, table: tuple[str, str], new: Sequence[str]
    ) -> ScreenshotSpec:
        return self._arranged(name, must_show, lambda views: views.show_indexes(*table, new))

    def plan(
        self, name: str, must_show: str, query: Query, then: Arrange | None = None
    ) -> ScreenshotSpec:
        """A query's graphical plan, or with `then`, something inside it."""

        async def arrange(views: PgAdminViews) -> None:
            if not then or self._plan_in_view != query.id:
                await views.show_plan(query.sql, search_path(query))
            if then:
                await then(views)

        return self._arranged(name, must_show, arrange, plan=query.id)

    def activity(self, name: str, must_show: str, note: str) -> ScreenshotSpec:
        """The dashboard's charts under load. The counters are saved in the note named `note`."""

        @contextlib.asynccontextmanager
        async def scene(automatic: bool) -> AsyncIterator[Region]:
            async with self._pgadmin() as window:
                if automatic:
                    await window.views.open_dashboard()
                async with load(self._run) as running:
                    await self._run.wait(WINDOW_S, "Observing the dashboard under load")
                    self._run.note(note, asdict(await running.window()))
                    if automatic:
                        await window.views.show_activity()
                    yield await window.browser.region()

        return _spec(name, must_show, scene)

    def locks(self, name: str, must_show: str) -> ScreenshotSpec:
        @contextlib.asynccontextmanager
        async def scene(automatic: bool) -> AsyncIterator[Region]:
            async with self._pgadmin() as window, load(self._run):
                if automatic:
                    await window.views.show_locks()
                yield await window.browser.region()

        return _spec(name, must_show, scene)

    def _arranged(
        self, name: str, must_show: str, arrange: Arrange, plan: str | None = None
    ) -> ScreenshotSpec:
        @contextlib.asynccontextmanager
        async def scene(automatic: bool) -> AsyncIterator[Region]:
            async with self._pgadmin(plan if automatic else None) as window:
                if automatic:
                    await arrange(window.views)
                yield await window.browser.region()

        return _spec(name, must_show, scene)

    @contextlib.asynccontextmanager
    async def _pgadmin(self, plan: str | None = None) -> AsyncIterator[PgAdminWindow]:
        run = self._run
        if not run.services.running("browser"):
            await run.services.stop("browser")
            await ensure_installed(run, PGADMIN, CHROMIUM, DRIVER)
            run.status("Starting pgAdmin")
            self._plan_in_view = None
        pgadmin, display = await asyncio.gather(running_pgadmin(run), desktop(run))
        browser = Browser(run.workspace.private_dir, run.processes, display)
        window = await open_browser(run, lambda: PgAdminWindow(browser, pgadmin, run.status))
        if not self._recorded:
            run.record(
                "ran", command="pgAdmin in Chromium", tools=await versions(PGADMIN, CHROMIUM)
            )
            self._recorded = True
        try:
            yield window
        except BaseException as error:
            self._plan_in_view = None
            if isinstance(error, Problem):  # a retry starts from a fresh window
                await run.services.stop("browser")
            raise
        self._plan_in_view = plan


def _spec(
    name: str,
    must_show: str,
    scene: Callable[[bool], contextlib.AbstractAsyncContextManager[Region]],
) -> ScreenshotSpec:
    views = task.PLAN_VIEWS
    if name in task.AFTER_VIEWS.names:
        views = task.AFTER_VIEWS
    elif name in (*task.DASHBOARD_VIEWS.names, task.ACTIVITY_AFTER):
        views = task.DASHBOARD_VIEWS
    return ScreenshotSpec(
        name, must_show, scene, task.MIN_BYTES, task.MIN_SIZE, views.words, views.hits
    )


async def shown_table(dsn: str) -> tuple[str, str]:
    async with database.connect(dsn) as connection:
        rows = await connection.execute(assets.text("sql/shown_table.sql").encode())
        if not (row := await rows.fetchone()):
            raise Problem("The database has no table.", f"Check {task.SCHEMA_FILE}.")
    return row[0], row[1]
