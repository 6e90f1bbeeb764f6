"""However `advise --copy` ends, no process and no copy of the user's data is left."""

import re
import signal
from pathlib import Path

import psutil
import pytest
from psycopg.conninfo import make_conninfo

from tests.support.postgres.advisor import load, run, wait_for
from tests.support.postgres.production import reader
from tests.support.running import Command

pytestmark = pytest.mark.matrix

# Each stage stalls in its own statement on the copy, so that the fault lands inside it.
SCHEMA = """
CREATE FUNCTION stalls(n int) RETURNS int IMMUTABLE LANGUAGE plpgsql AS $$ BEGIN
    IF current_user = 'advisor' AND current_query() ~ current_setting('test.stall') THEN
        PERFORM pg_sleep(600);
    END IF;
    RETURN n; END $$;
CREATE TABLE parcels (id int, weight int, grams int GENERATED ALWAYS AS (stalls(weight)) STORED);
INSERT INTO parcels SELECT i, i FROM generate_series(1, 5000) i;
CREATE INDEX existing ON parcels (stalls(id))"""
QUERY = "SELECT * FROM parcels WHERE stalls(weight) = 7"
# The statement that stalls, and the last progress line that is sure to come before it.
STAGES = {
    "start": ("^COPY", "Starting a private server"),
    "rows": ("^COPY", "Copying public.parcels"),
    "indexes": ("^CREATE INDEX existing", "Building the copy's indexes"),
    "analyze": ("^VACUUM", "Analyzing the copy"),
    "baseline": ("^EXPLAIN .ANALYZE", "Timing Q1"),
    "trials": ("^CREATE INDEX opsconsole", "Listing candidates"),
}
OURS = "SELECT 1 FROM pg_stat_activity WHERE datname = current_database() AND usename ^@ 'role_'"


class StalledRun:
    def __init__(self, dsn, tmp_path, stage):
        load(dsn, SCHEMA)
        stall, message = STAGES[stage]
        ((name,),) = run(dsn, "SELECT current_database()")
        run(dsn, f"ALTER DATABASE {name} SET test.stall = '{stall}'")
        (tmp_path / "slow.sql").write_text(QUERY)
        self.dsn, self.cache = dsn, tmp_path / "cache"
        self.command = Command(XDG_CACHE_HOME=str(self.cache))
        self.arguments = ("advise", "--dsn", reader(dsn), "--queries", tmp_path / "slow.sql")
        self.process = self.command.start(*self.arguments, "--copy", "--yes", "--timeout", 600)
        plan = self.process.stderr.readline()
        assert "will be copied" in plan
        self.data = Path(re.search(r"server in (\S+),", plan)[1])
        assert any(message in line for line in self.process.stderr)
        if stage == "start":
            wait_for(lambda: self.child(str(self.data / "data")))  # initdb, or the server
        else:
            wait_for(lambda: self.stalled)
        self.command.note_descendants(self.process)
        assert self.data.exists()

    def child(self, words):
        for each in psutil.Process(self.process.pid).children(recursive=True):
            try:
                if words in " ".join(each.cmdline()):
                    return each
            except psutil.Error:
                continue
        return None

    @property
    def stalled(self):
        (passfile,) = self.cache.glob("opsconsole/copies/*/pgpass")
        port = (self.data / "data/postmaster.pid").read_text().splitlines()[3]
        admin = make_conninfo(self.dsn, port=port, dbname="postgres", passfile=str(passfile))
        return run(admin, "SELECT 1 FROM pg_stat_activity WHERE wait_event = 'PgSleep'")

    def end(self):
        errors = self.process.communicate()[1]
        assert "Traceback" not in errors
        return self.process.returncode, errors

    def left(self):
        files = [*self.cache.glob("opsconsole/copies/*"), *self.data.parent.glob(self.data.name)]
        return [*self.command.living(), *files]

    def assert_nothing_is_left(self):
        assert self.left() == []
        wait_for(lambda: not run(self.dsn, OURS))


@pytest.mark.parametrize(
    "sent", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL], ids=lambda sent: sent.name
)
@pytest.mark.parametrize("stage", STAGES)
def test_killed_at_every_stage(dsn, tmp_path, stage, sent):
    stalled = StalledRun(dsn, tmp_path, stage)
    stalled.process.send_signal(sent)
    assert stalled.end()[0] == (-9 if sent == signal.SIGKILL else 128 + sent)
    if sent == signal.SIGKILL:
        wait_for(lambda: not stalled.left())
    stalled.assert_nothing_is_left()


@pytest.mark.parametrize("stage", ["start", "rows", "trials"])
def test_killed_with_its_watchdog_the_next_start_cleans_up(dsn, tmp_path, stage):
    stalled = StalledRun(dsn, tmp_path, stage)
    stalled.child("copy.folder").kill()
    stalled.process.kill()
    stalled.end()
    assert stalled.data.exists()
    assert "Removed what 1 killed run" in stalled.command.run(*stalled.arguments).stderr
    stalled.assert_nothing_is_left()


@pytest.mark.parametrize("stage", ["rows", "indexes", "trials"])
def test_the_copys_server_is_killed(dsn, tmp_path, stage):
    stalled = StalledRun(dsn, tmp_path, stage)
    server = stalled.child("postgres -D")
    for each in (server, *server.children()):
        each.kill()
    status, errors = stalled.end()
    assert (status, "connection to Postgres was lost" in errors) == (1, True), errors
    stalled.assert_nothing_is_left()
