"""The topics of `opsconsole practice postgres`."""

from contextlib import ExitStack

from recipes.postgres.practice.templates import NO_INDEX_HELPS, topics
from recipes.review.practice.model import Environment, Practice


def _private_server(cleanup: ExitStack) -> Environment:
    from recipes.postgres.practice.server import PrivateServer

    return PrivateServer(cleanup)


PRACTICE = Practice(
    title="Postgres practice",
    summary="Fix a fresh slow query, with hints. It is ready in seconds.",
    topics=topics(),
    environment=_private_server,
    language="sql",
    instructions="A fix is SQL: CREATE INDEX ON table (column); or ANALYZE, CREATE STATISTICS, "
    "or a faster SELECT with the same rows. You can combine them.",
    background_title="Tables",
    no_fix=NO_INDEX_HELPS,
)
