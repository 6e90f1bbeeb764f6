"""Running a task file's grader: on a private copy, within limits, in a sandbox."""
