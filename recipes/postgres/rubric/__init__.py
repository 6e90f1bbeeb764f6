"""The grader of the slow-query task, mirrored to the last digit."""
