import asyncio
import sqlite3
from contextlib import closing, suppress

from recipes.postgres.pgadmin.server import PgAdmin


async def test_a_first_start_that_was_cut_short_does_not_spoil_the_next(
    cluster, processes, tmp_path
):
    pgadmin = PgAdmin(tmp_path, processes, cluster.dsn)
    starting = asyncio.create_task(pgadmin.start())
    while not (found := list(tmp_path.rglob("pgadmin4.db"))):
        assert not starting.done(), starting.exception()
        await asyncio.sleep(0.05)
    starting.cancel()
    with suppress(asyncio.CancelledError):
        await starting
    found[0].unlink()
    with closing(sqlite3.connect(found[0])) as half_made:
        half_made.execute("CREATE TABLE server (id integer)")
    await pgadmin.start()
    assert pgadmin.alive
