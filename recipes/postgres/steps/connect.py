"""Start the server for the SQL prompt. It is not one of the recipe's numbered steps."""

from recipes.core.engine.run import Run
from recipes.postgres.server.service import server


async def perform(run: Run) -> None:
    await server(run)
