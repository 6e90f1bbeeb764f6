"""Run by pgAdmin's own Python: register the database, set the preferences, and serve.

pgAdmin's command line does the same, but loads the whole application again for each of the three.
This file can import nothing of opsconsole. Its argument is the JSON file that `server.py` wrote.
"""

import json
import sqlite3
import sys
import threading
from importlib import import_module
from pathlib import Path
from typing import Any

POLL_DELAY_S = 0.5


def main() -> None:
    setup = json.loads(Path(sys.argv[1]).read_text())
    sqlalchemy = import_module("sqlalchemy")
    sqlalchemy.event.listen(sqlalchemy.engine.Engine, "connect", disable_sync)
    program = import_module("pgadmin4.pgAdmin4")
    with program.app.test_request_context():
        prepare(setup)
    program.app.before_request(lambda: reset_layout(setup["settings"]))
    program.app.before_request(delay_polls)
    program.main()


def disable_sync(connection: sqlite3.Connection, _record: object) -> None:
    """A first start commits hundreds of times, to a file that is safe to lose."""
    connection.execute("PRAGMA synchronous = OFF")
    connection.execute("PRAGMA journal_mode = MEMORY")


def prepare(setup: dict[str, Any]) -> None:
    model = import_module("pgadmin.model")
    session, user = model.db.session, model.User.query.first().id
    group = model.ServerGroup.query.filter_by(user_id=user).first().id
    session.merge(model.Server(id=1, user_id=user, servergroup_id=group, **setup["server"]))

    modules = import_module("pgadmin.utils.preferences").Preferences.modules
    nodes = modules["browser"].categories["node"]["preferences"]
    shown = {name: name.removeprefix("show_node_") in setup["nodes"] for name in nodes}
    for module, values in [("browser", shown), *setup["preferences"].items()]:
        for name, value in values.items():
            preference = modules[module].preference(name)
            session.merge(model.UserPreference(uid=user, pid=preference.pid, value=str(value)))
    session.commit()


def reset_layout(settings: dict[str, Any]) -> None:
    """Loading the page again brings back any panel that was closed or moved."""
    if import_module("flask").request.endpoint == "browser.index":
        for name, value in settings.items():
            import_module("pgadmin.settings").store_setting(name, json.dumps(value))


def delay_polls() -> None:
    """The Query Tool asks for its result every millisecond, taking a core from the timed query."""
    if import_module("flask").request.endpoint == "sqleditor.poll":
        queries = [each for each in threading.enumerate() if type(each).__name__ == "QueryThread"]
        if queries:
            queries[-1].join(POLL_DELAY_S)


if __name__ == "__main__":
    main()
