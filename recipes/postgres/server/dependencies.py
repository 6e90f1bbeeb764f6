"""The Postgres programs, as `doctor` knows them."""

from recipes.core.system.dependencies import Dependency
from recipes.postgres.server import programs

SERVER = Dependency(
    "Postgres server",
    "runs the private database",
    find=lambda: programs.find("initdb"),
    packages={"apt": "postgresql", "dnf": "postgresql-server", "brew": "postgresql@17"},
)
PSQL = Dependency(
    "psql",
    "loads the schema",
    find=lambda: programs.find("psql"),
    packages={"apt": "postgresql-client", "dnf": "postgresql", "brew": "postgresql@17"},
)
