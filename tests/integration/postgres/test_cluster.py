import socket

import psycopg
import pytest

from recipes.core.system.problems import Problem
from recipes.postgres.server.cluster import Cluster


def test_serves_the_tasks_database_and_user_on_loopback(cluster):
    with psycopg.connect(cluster.dsn) as connection:
        row = connection.execute("SELECT current_database(), user, host(inet_server_addr())")
        assert row.fetchone() == ("pgbench", "pguser", "127.0.0.1")


def test_refuses_a_client_without_the_password(cluster):
    with pytest.raises(psycopg.OperationalError, match="password"):
        psycopg.connect(cluster.dsn, passfile="/nonexistent")


async def test_a_busy_port_is_named_with_the_way_out(tmp_path, processes):
    with socket.create_server(("127.0.0.1", 0)) as other:
        port = other.getsockname()[1]
        with pytest.raises(Problem, match=f"(?s)Port {port} is in use.*--port"):
            await Cluster(tmp_path, processes, port).start()
