"""Running a task file's grader and presenting its scores."""
