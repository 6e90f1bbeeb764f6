"""pgAdmin's Query Tool: explaining a query, and the tabs that show the result."""

import asyncio
import contextlib
import json
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Self

import assets
from recipes.core.system.problems import Problem

if TYPE_CHECKING:
    from playwright.async_api import Frame, JSHandle, Page, Response

IN_TRANSACTION = 2
CANCEL_S = 5
TABS_PX, LINE_PX, EDITOR_SHARE = 48, 20, 0.36
DETAILS = "[data-label=explain-details]"


class QueryFailed(Problem):
    """Postgres refused the query, so another try would end the same way."""


class QueryTool:
    def __init__(self, frame: "Frame", script: "JSHandle", panel: str) -> None:
        self._frame = frame
        self._script = script
        self._lines = 1
        self.panel = panel

    @classmethod
    async def open(cls, page: "Page") -> Self:
        """Open a new one on the database that is selected in the tree."""
        async with page.expect_response(lambda r: "/initialize/sqleditor/" in r.url) as connecting:
            await page.locator('button[aria-label="Query Tool"]').first.click()
        response = await connecting.value
        if not response.ok:
            cause = f"pgAdmin's Query Tool could not connect: {(await response.json())['errormsg']}"
            raise Problem(cause, "Check that Postgres is running, and retry.")
        frame = response.frame
        await frame.locator("#id-query .cm-content").wait_for()
        script = await frame.evaluate_handle(assets.text("js/pgadmin_query_tool.js"))
        iframe = await frame.frame_element()
        return cls(frame, script, await iframe.get_attribute("id") or "")

    @property
    def closed(self) -> bool:
        return self._frame.is_detached()

    async def explain(self, sql: str, setting: str, check_alive: Callable[[], None]) -> None:
        """Run EXPLAIN ANALYZE in a transaction that is rolled back, and draw the plan."""
        self._lines = sql.count("\n") + 1
        await self._call("write", sql)
        try:
            if await self._call("execute", f"BEGIN; {setting}") != IN_TRANSACTION:
                raise Problem("pgAdmin could not begin a transaction.", "Retry.")
            plan = await self._run(check_alive)
        except BaseException:
            await asyncio.shield(self._cancel_query())
            raise
        await self._call("execute", "ROLLBACK")
        await self._call("deselect")
        is_drawn = "([tool, plan]) => tool.draws(plan)"
        await self._frame.wait_for_function(is_drawn, arg=[self._script, plan])
        await self._open_tab("Graphical", self._lines)
        await self._frame.locator(DETAILS).wait_for(state="detached")
        await self._call("fit")
        await self._call("iconsLoaded")

    async def show_node(self, node_type: str, relation: str | None, alias: str | None) -> None:
        def similarity(node: dict[str, Any]) -> tuple[bool, bool, bool, float]:
            return (
                bool(relation) and node.get("Relation Name") == relation and is_scan,
                node["Node Type"] == node_type,
                bool(alias) and node.get("Alias") == alias,
                node.get("Actual Total Time", 0) * node.get("Actual Loops", 0),
            )

        # This is a run of its own, whose plan may differ from the captured one.
        is_scan = node_type.endswith("Scan")
        # A node's rows and its buffers fit in one screenshot only with the editor out of the way.
        await self._open_tab("Graphical", 1)
        nodes = await self._call("nodes")
        closest = nodes.index(max(nodes, key=similarity))
        await self._frame.locator("#id-explain g > image").nth(closest).dispatch_event("click")
        await self._frame.locator(DETAILS).wait_for()
        await self._call("fitDetails")
        await self._call("fit")

    async def show_statistics(self) -> None:
        await self._open_tab("Statistics", self._lines)
        await self._frame.get_by_text("Statistics per Node Type").wait_for()

    async def _open_tab(self, name: str, lines: int) -> None:
        await self._resize_editor(lines)
        explain = self._frame.locator('.dock-tab-btn[id$="-tab-id-explain"]')
        await explain.dispatch_event("click")
        tab = self._frame.locator("#id-explain [role=tab]", has_text=name)
        await tab.dispatch_event("click")
        await tab.and_(self._frame.locator("[aria-selected=true]")).wait_for()

    async def _resize_editor(self, lines: int) -> None:
        """Drag the divider, so that the editor has room for `lines` and the result has the rest."""
        divider = await self._frame.locator(".dock-vbox > .dock-divider").first.bounding_box()
        panel = await self._frame.locator(".dock-vbox").first.bounding_box()
        if not (divider and panel):
            return
        wanted = panel["y"] + min(TABS_PX + lines * LINE_PX, panel["height"] * EDITOR_SHARE)
        if abs(wanted - divider["y"]) > LINE_PX / 2:
            mouse, x = self._frame.page.mouse, divider["x"] + divider["width"] / 2
            await mouse.move(x, divider["y"] + divider["height"] / 2)
            await mouse.down()
            await mouse.move(x, wanted, steps=2)
            await mouse.up()

    async def _run(self, check_alive: Callable[[], None]) -> dict[str, Any]:
        responses: asyncio.Queue[Response] = asyncio.Queue()

        def on_response(response: "Response") -> None:
            failed_start = "/query_tool/start/" in response.url and not response.ok
            is_result = failed_start or "/sqleditor/poll/" in response.url
            if is_result and response.frame == self._frame:
                responses.put_nowait(response)

        self._frame.page.on("response", on_response)
        try:
            button = self._frame.locator('button[aria-label="Explain Analyze"]:enabled')
            async with self._frame.page.expect_request("**/query_tool/start/*"):
                await button.dispatch_event("click")
            while True:
                check_alive()
                if self.closed:
                    raise QueryFailed("The Query Tool was closed while the query ran.", "Retry.")
                with contextlib.suppress(TimeoutError):
                    response = await asyncio.wait_for(responses.get(), 0.25)
                    if plan := _plan_in(await response.json()):
                        return plan
        finally:
            self._frame.page.remove_listener("response", on_response)

    async def _cancel_query(self) -> None:
        """Stop the query and end its transaction, so that it holds no locks."""
        with contextlib.suppress(Exception):
            async with asyncio.timeout(CANCEL_S):
                await self._call("abandon")

    async def _call(self, name: str, argument: object = None) -> Any:
        return await self._script.evaluate("(tool, [name, a]) => tool[name](a)", [name, argument])


def _plan_in(response: dict[str, Any]) -> dict[str, Any] | None:
    """The top of the plan in the response to a poll; None while the query runs."""
    data = response.get("data") or {}
    if data.get("status") == "Busy":
        return None
    if data.get("status") != "Success":
        message = response.get("errormsg") or data.get("result") or "it was cancelled"
        cause = f"pgAdmin could not explain the query: {str(message).strip().splitlines()[0]}"
        raise QueryFailed(cause, "Check the query and that Postgres is running, then retry.")
    top = json.loads(data["result"][0][0])[0]["Plan"]
    return {name: value for name, value in top.items() if name != "Plans"}
