"""Why each short key of a task file's grader is short."""
