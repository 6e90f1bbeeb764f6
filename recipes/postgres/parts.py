"""The Postgres programs, as `doctor` knows them."""

from recipes.core.parts import Part
from recipes.postgres import programs

SERVER = Part(
    "Postgres server",
    "runs the private database",
    find=lambda: programs.find("initdb"),
    packages={"apt": "postgresql", "dnf": "postgresql-server", "brew": "postgresql@17"},
)
PSQL = Part(
    "psql",
    "loads the schema",
    find=lambda: programs.find("psql"),
    packages={"apt": "postgresql-client", "dnf": "postgresql", "brew": "postgresql@17"},
)
