"""How pgAdmin is set up, so that its pages are clean enough for a report."""

from typing import Any

CONFIG = {
    "SERVER_MODE": False,
    "MASTER_PASSWORD_REQUIRED": False,
    "USE_OS_SECRET_STORAGE": False,
    "UPGRADE_CHECK_ENABLED": False,
    "AUTO_DISCOVER_SERVERS": False,
    "CHECK_SUPPORTED_BROWSER": False,
    "LLM_ENABLED": False,
    "ENABLE_PSQL": False,
}

PREFERENCES: dict[str, dict[str, Any]] = {
    "browser": {
        "auto_expand_sole_children": False,
        "breadcrumbs_enable": False,
        "browser_tree_state_save_interval": -1,
        "confirm_on_refresh_close": False,
        "show_empty_coll_nodes": True,
    },
    "dashboards": {f"{chart}_stats_refresh": 1 for chart in ("session", "tps", "ti", "to", "bio")},
    "graphs": {"graph_line_border_width": 2, "graph_mouse_track": False},
    "misc": {"layout": "classic", "theme": "light", "save_app_state": False},
    "sqleditor": {
        **{f"explain_{option}": True for option in ("buffers", "costs", "timing", "summary")},
        "prompt_commit_transaction": False,
        "prompt_save_query_changes": False,
        "query_success_notification": False,
        "underline_query_cursor": False,
    },
}

# The kinds of object in the Object Explorer. The rest would push the indexes out of view.
NODES = (
    "server_group", "server", "database", "schema", "table", "partition", "view", "mview",
    "foreign_table", "column", "constraints", "index", "primary_key", "unique_constraint",
    "foreign_key",
)  # fmt: skip


def _panel(size: int, *tabs: str) -> dict[str, Any]:
    return {"size": size, "tabs": [{"id": f"id-{tab}"} for tab in tabs]}


# Room for long index names; no Scratch Pad; most of the height for the plan.
SETTINGS = {
    "Browser/Layout": {
        "dockbox": {
            "mode": "horizontal",
            "children": [
                _panel(25, "object-explorer") | {"group": "object-explorer"},
                _panel(75, "dashboard", "properties", "sql", "statistics")
                | {"id": "id-main", "group": "playground"},
            ],
        }
    },
    "SQLEditor/Layout": {
        "dockbox": {
            "mode": "vertical",
            "children": [
                _panel(27, "query", "history"),
                _panel(73, "dataoutput", "messages", "notifications"),
            ],
        }
    },
}
