// Works pgAdmin's Object Explorer through its own tree, whose rows exist only while in view.
() => {
  const tree = pgAdmin.Browser.tree;
  const data = (item) => tree.itemData(item);

  const until = async (what, found) => {
    for (const deadline = Date.now() + 30000; Date.now() < deadline; ) {
      const result = found();
      if (result) return result;
      const dialog = document.querySelector("[role=dialog]");
      if (dialog) throw new Error(`pgAdmin says: ${dialog.innerText.replace(/\s+/g, " ")}`);
      await new Promise((resume) => setTimeout(resume, 20));
    }
    throw new Error(`pgAdmin's tree does not show ${what}`);
  };

  const children = async (item) => {
    await tree.open(item);
    await item.ensureLoaded();
    return tree.children(item);
  };

  const child = async (item, type, id) => {
    const matches = (each) => data(each)._type === type && (!id || data(each)._id == id);
    await children(item);
    return until(`a ${type}`, () => tree.children(item).find(matches));
  };

  const select = async (item) => {
    await tree.select(item, true);
    await until("the selection", () => tree.selected() === item);
  };

  const server = async () => {
    const item = await child(await until("its servers", () => tree.first()), "server", 1);
    if (!data(item).connected) {
      // Once connected, pgAdmin empties the node, opens it again and selects its only child.
      await tree.close(item);
      await tree.open(item);
      await until("the databases", () => tree.selected()?.parent === item);
    }
    return item;
  };

  const database = async (id) => {
    const databases = await child(await server(), "coll-database");
    return child(databases, "database", id);
  };

  // `path` is [type, id] pairs from the database down to a table.
  const showIndexes = async (id, path, prefer) => {
    let item = await database(id);
    await select(item);
    await tree.refresh(item);
    for (const [type, oid] of path) item = await child(item, type, oid);
    const collection = async (type) => (await children(item)).find((c) => data(c)._type === type);
    const folder = await collection("coll-index");
    const indexes = folder ? await children(folder) : [];
    const named = (name) => indexes.find((each) => data(each)._label === name);
    let chosen = prefer.map(named).find(Boolean) ?? indexes[0];
    if (!chosen) {
      // pgAdmin lists the index behind a key under Constraints.
      const constraints = await collection("coll-constraints");
      const isKey = (each) => ["primary_key", "unique_constraint"].includes(data(each)._type);
      chosen = (constraints && (await children(constraints)).find(isKey)) ?? item;
    }
    await tree.ensureVisible(item);
    await select(chosen);
    return data(chosen)._label;
  };

  return {
    showIndexes,
    disconnect: async () => {
      const headers = { [pgAdmin.csrf_token_header]: pgAdmin.csrf_token };
      await fetch("/browser/server/connect/1/1", { method: "DELETE", headers });
    },
    selectServer: async () => select(await server()),
    selectDatabase: async (id) => select(await database(id)),
  };
}
