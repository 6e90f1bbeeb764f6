"""Finding where a task's grader is unfair, by running it on variations of the work."""
