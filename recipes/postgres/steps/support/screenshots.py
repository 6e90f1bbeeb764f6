"""The pgAdmin views, as shots for the camera."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from dataclasses import asdict

import assets
from recipes.core.engine.run import Run
from recipes.core.system.problems import Problem
from recipes.postgres import deliverables as task
from recipes.postgres import saved_results
from recipes.postgres.pgadmin.dependency import PGADMIN
from recipes.postgres.pgadmin.server import PgAdmin
from recipes.postgres.pgadmin.views import PgAdminViews
from recipes.postgres.server import connection as database
from recipes.postgres.server.service import running_pgadmin, server
from recipes.postgres.sql.workload import Query
from recipes.postgres.steps.support.load import load
from recipes.postgres.steps.support.measure import search_path
from recipes.tools.capture.browser import Browser
from recipes.tools.capture.dependencies import CHROMIUM, DRIVER
from recipes.tools.capture.desktop import Region
from recipes.tools.capture.screenshot_step import ScreenshotSpec, desktop
from recipes.tools.install.on_demand import ensure_installed, versions

WINDOW_S = 30
Arrange = Callable[[PgAdminViews], Awaitable[None]]


class OpenPgAdmin:
    """pgAdmin in its browser window."""

    def __init__(self, browser: Browser, pgadmin: PgAdmin) -> None:
        self.browser = browser
        self.stage = PgAdminViews(browser, pgadmin)
        self._pgadmin = pgadmin

    @property
    def alive(self) -> bool:
        return self.browser.alive and self._pgadmin.alive

    async def start(self) -> None:
        await self.browser.start()
        await self.stage.open()

    async def stop(self) -> None:
        await self.browser.stop()


class Views:
    """Makes the shots of one step."""

    def __init__(self, run: Run) -> None:
        self._run = run
        self._plan_in_view: str | None = None
        self._recorded = False

    def indexes(
        self, name: str, must_show: str, table: tuple[str, str], new: Sequence[str]
    ) -> ScreenshotSpec:
        return self._shot(name, must_show, lambda stage: stage.show_indexes(*table, new))

    def plan(
        self, name: str, must_show: str, query: Query, then: Arrange | None = None
    ) -> ScreenshotSpec:
        """A query's graphical plan, or with `then`, something inside it."""

        async def arrange(stage: PgAdminViews) -> None:
            if not then or self._plan_in_view != query.id:
                await stage.show_plan(query.sql, search_path(query))
            if then:
                await then(stage)

        return self._shot(name, must_show, arrange, plan=query.id)

    def activity(self, name: str, must_show: str, window: str) -> ScreenshotSpec:
        @contextlib.asynccontextmanager
        async def scene(staged: bool) -> AsyncIterator[Region]:
            run = self._run
            async with self._pgadmin() as view:
                if staged:
                    await view.stage.open_dashboard()
                async with load(
                    (await server(run)).dsn, saved_results.queries(run.workspace)
                ) as busy:
                    await run.wait(WINDOW_S, "Observing the dashboard under load")
                    run.note(window, asdict(await busy.window()))
                    if staged:
                        await view.stage.show_activity()
                    yield await view.browser.region()

        return _graded(name, must_show, scene)

    def locks(self, name: str, must_show: str) -> ScreenshotSpec:
        @contextlib.asynccontextmanager
        async def scene(staged: bool) -> AsyncIterator[Region]:
            dsn, queries = (await server(self._run)).dsn, saved_results.queries(self._run.workspace)
            async with self._pgadmin() as view, load(dsn, queries):
                if staged:
                    await view.stage.show_locks()
                yield await view.browser.region()

        return _graded(name, must_show, scene)

    def _shot(
        self, name: str, must_show: str, arrange: Arrange, plan: str | None = None
    ) -> ScreenshotSpec:
        @contextlib.asynccontextmanager
        async def scene(staged: bool) -> AsyncIterator[Region]:
            async with self._pgadmin(plan if staged else None) as view:
                if staged:
                    await arrange(view.stage)
                yield await view.browser.region()

        return _graded(name, must_show, scene)

    @contextlib.asynccontextmanager
    async def _pgadmin(self, plan: str | None = None) -> AsyncIterator[OpenPgAdmin]:
        run = self._run
        if not run.services.running("stage"):
            await run.services.stop("stage")
            await ensure_installed(run, PGADMIN, CHROMIUM, DRIVER)
            run.status("Opening pgAdmin")
            self._plan_in_view = None
        pgadmin, screen = await asyncio.gather(running_pgadmin(run), desktop(run))
        browser = Browser(run.workspace.private_dir, run.processes, screen)
        view = await run.services.get("stage", lambda: OpenPgAdmin(browser, pgadmin))
        if not self._recorded:
            run.record(
                "ran", command="pgAdmin in Chromium", tools=await versions(PGADMIN, CHROMIUM)
            )
            self._recorded = True
        try:
            yield view
        except BaseException as error:
            self._plan_in_view = None
            if isinstance(error, Problem):  # a retry starts from a fresh window
                await run.services.stop("stage")
                await self._blame(pgadmin, error)
            raise
        self._plan_in_view = plan

    async def _blame(self, pgadmin: PgAdmin, problem: Problem) -> None:
        """The browser is the one that notices when something behind it dies."""
        again = "Retry: it will be started again."
        if not self._run.services.running("postgres"):
            raise Problem("Postgres stopped in mid-step.", again) from problem
        if not pgadmin.alive:
            raise Problem(f"pgAdmin stopped in mid-step. Its log is {pgadmin.log}.", again)


def _graded(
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
        name, must_show, scene, task.LEAST_BYTES, task.LEAST_SIZE, views.words, views.hits
    )


async def shown_table(dsn: str) -> tuple[str, str]:
    async with database.connect(dsn) as connection:
        rows = await connection.execute(assets.text("sql/shown_table.sql").encode())
        if not (row := await rows.fetchone()):
            raise Problem("The database has no table.", f"Check {task.SCHEMA_FILE}.")
    return row[0], row[1]
