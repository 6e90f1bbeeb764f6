// Works pgAdmin's Query Tool from inside its frame.
() => {
  const [LARGEST_ZOOM, ZOOM_STEP, MARGIN, BUTTONS] = [1.6, 0.05, 16, 36];
  const editor = () => document.querySelector("#id-query .cm-content").cmTile.view;
  const icons = () => [...document.querySelectorAll("#id-explain g > image")];
  const details = () => document.querySelector("[data-label=explain-details]");
  const transaction = location.pathname.split("/").pop();

  const ask = async (method, path, body) => {
    const { csrf_token_header: header, csrf_token: token } = window.parent.pgAdmin;
    const headers = { [header]: token, "Content-Type": "application/json" };
    const options = { method, headers, body: JSON.stringify(body) };
    const answer = await (await fetch(`/sqleditor/${path}/${transaction}`, options)).json();
    if (!answer.success) throw new Error(`pgAdmin says: ${answer.errormsg}`);
    return answer.data;
  };

  // Runs a statement in the tool's session without showing it, and gives the transaction status.
  const execute = async (sql) => {
    await ask("POST", "query_tool/start", { sql, explain_plan: null });
    for (;;) {
      const result = await ask("GET", "poll");
      if (result.status !== "Busy") return result.transaction_status;
    }
  };

  // Without a selection, pgAdmin explains only the paragraph at the cursor.
  const write = (sql) => {
    const view = editor();
    view.dispatch({ changes: { from: 0, to: view.state.doc.length, insert: sql } });
    view.dispatch({ selection: { anchor: view.state.doc.length, head: 0 } });
  };

  // A node shows only its table or index; what it stands for is in React's record of it.
  const planOf = (icon) => {
    let fiber = icon[Object.keys(icon).find((key) => key.startsWith("__reactFiber"))];
    while (!fiber.memoizedProps?.plan) fiber = fiber.return;
    return fiber.memoizedProps.plan;
  };

  const fit = () => {
    const svg = icons()[0].ownerSVGElement;
    const [room, sheet] = [svg.parentElement, svg.querySelector("g > rect")];
    const [width, height] = [sheet.width.baseVal.value, sheet.height.baseVal.value];
    const across = (room.offsetWidth - (details()?.offsetWidth ?? 0) - MARGIN) / width;
    const wanted = Math.min(LARGEST_ZOOM, across, (room.offsetHeight - MARGIN - BUTTONS) / height);
    const steps = Math.floor((wanted - svg.width.baseVal.value / width) / ZOOM_STEP + 1e-6);
    const button = room.querySelector(`button[aria-label="Zoom ${steps > 0 ? "in" : "out"}"]`);
    for (let step = 0; step < Math.abs(steps); step++) button.click();
    svg.style.marginTop = `${BUTTONS}px`; // or the zoom buttons cover the first node
    room.scrollTo(0, 0);
  };

  // A long condition wraps over many lines, and would push the buffers out of view.
  const fitDetails = () => {
    const [card, table] = [details(), details().querySelector("table")];
    const buffers = [...table.rows].find((row) => row.cells[0].innerText === "Shared Read Blocks");
    const bottom = (element) => element.getBoundingClientRect().bottom;
    Object.assign(card.style, { width: "40%", maxWidth: "none" });
    for (const row of table.rows) row.cells[0].style.whiteSpace = "nowrap";
    for (const zoom of [1, 0.9, 0.8, 0.7]) {
      table.style.zoom = zoom;
      if (!buffers || bottom(buffers) < bottom(card)) return;
    }
  };

  return {
    execute,
    fitDetails,
    write,
    fit,
    // Closing cancels the query and ends the session, and the transaction with it.
    abandon: () => ask("DELETE", "close"),
    deselect: () => {
      editor().dispatch({ selection: { anchor: 0 }, scrollIntoView: true });
      document.activeElement.blur();
    },
    // Rendering follows the answer, and the last plan is on show until then.
    draws: (plan) =>
      icons().length > 0 &&
      ["Node Type", "Total Cost", "Actual Total Time"].every((k) => planOf(icons()[0])[k] === plan[k]),
    nodes: () => icons().map((icon) => ({ ...planOf(icon), Plans: null })),
    iconsLoaded: () =>
      Promise.allSettled(
        icons().map((icon) => Object.assign(new Image(), { src: icon.href.baseVal }).decode()),
      ).then(() => {}),
  };
}
