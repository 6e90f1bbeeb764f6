"""The outside programs that the recipe needs."""

from recipes.postgres.pgadmin.dependency import PGADMIN
from recipes.postgres.server.dependencies import PSQL, SERVER
from recipes.tools.capture.dependencies import SCREENSHOT_PROGRAMS

PROGRAMS = (SERVER, PSQL, *SCREENSHOT_PROGRAMS, PGADMIN)
