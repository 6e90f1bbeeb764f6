from tests.recipes.taskfile.making import command, new_user, server

__all__ = ["command", "new_user", "server"]
