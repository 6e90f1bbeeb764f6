"""Sample workspaces, guide texts, SQL and style sheets that ship with the app."""

from pathlib import Path


def path(name: str) -> Path:
    """The file or folder `name`, such as `sql/table_stats.sql`."""
    return Path(__file__).parent / name


def text(name: str) -> str:
    return path(name).read_text(encoding="utf-8")
