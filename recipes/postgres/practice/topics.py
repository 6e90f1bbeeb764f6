"""The topics of `opsconsole practice postgres`."""

from contextlib import ExitStack

from recipes.postgres.practice.templates import NO_INDEX_HELPS, topics
from recipes.review.practice.model import Environment, Practice


def _private_server(cleanup: ExitStack) -> Environment:
    from recipes.postgres.practice.server import PrivateServer

    return PrivateServer(cleanup)


PRACTICE = Practice(
    title="Postgres practice",
    topics=topics(),
    environment=_private_server,
    language="sql",
    instructions="Type SQL, such as CREATE INDEX ON table (column). ANALYZE, CREATE STATISTICS "
    "and a rewritten SELECT count too, alone or together.",
    evidence="plan",
    background_title="Tables",
    no_fix=NO_INDEX_HELPS,
)
