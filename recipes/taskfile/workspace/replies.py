"""The operator's replies to a task's prompts, kept in the state folder."""

from recipes.core.system.files import load_state, save_state
from recipes.core.system.problems import BadInput
from recipes.core.workspace.journal import Entry, Journal
from recipes.core.workspace.workspace import Workspace
from recipes.taskfile.reading.reader import Task
from recipes.taskfile.reading.transcript import REPLY_LIMIT, Transcript, reply_events


def load_replies(task: Task, workspace: Workspace) -> tuple[str, ...]:
    """One for each of `task.sessions`; empty where none has been given."""
    stored = _stored(workspace).get(task.id, [])
    return (*stored, *[""] * len(task.sessions))[: len(task.sessions)]


def save_reply(task: Task, workspace: Workspace, text: str, turn: int = 0) -> None:
    """Keep the reply to prompt number `turn`, counted from 0. A live checklist regrades."""
    if len(text) > REPLY_LIMIT:
        raise BadInput(f"The reply is longer than the limit of {REPLY_LIMIT:,} characters.")
    tasks = _stored(workspace)
    replies = tasks.setdefault(task.id, [])
    replies += [""] * (turn + 1 - len(replies))
    if replies[turn] != text:
        replies[turn] = text
        save_state(workspace.state_dir / "replies.json", {"tasks": tasks})
        detail = f"Changed the reply to prompt {turn + 1}."
        Journal(workspace).append(Entry("reply", "decided", "operator", detail))


def current_turn(task: Task, workspace: Workspace) -> int:
    """The first prompt that has no reply, or the last one."""
    replies = load_replies(task, workspace)
    return next((turn for turn, text in enumerate(replies) if not text.strip()), len(replies) - 1)


def stored_transcript(task: Task, workspace: Workspace) -> Transcript:
    return reply_events(load_replies(task, workspace))


def _stored(workspace: Workspace) -> dict[str, list[str]]:
    tasks: dict[str, list[str]] = load_state(workspace.state_dir / "replies.json").get("tasks", {})
    return tasks
