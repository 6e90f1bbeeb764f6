from tests.support.taskfile.task_files import command, new_user, server

__all__ = ["command", "new_user", "server"]
