"""The outside programs that the recipe needs."""

from recipes.postgres.pgadmin.dependency import PGADMIN
from recipes.postgres.server.dependencies import PSQL, SERVER
from recipes.postgres.sql.dependency import SQL_PARSER
from recipes.tools.capture.dependencies import SCREENSHOT_PROGRAMS

PROGRAMS = (SQL_PARSER, SERVER, PSQL, *SCREENSHOT_PROGRAMS, PGADMIN)
