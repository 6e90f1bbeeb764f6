"""Sample workspaces, guide texts, SQL and style sheets that ship with the app."""

from pathlib import Path


def path(name: str) -> Path:
    """The file or folder `name`, such as `sql/table_stats.sql`."""
    from importlib.resources import files

    return Path(str(files(__name__).joinpath(name)))


def text(name: str) -> str:
    return path(name).read_text(encoding="utf-8")
