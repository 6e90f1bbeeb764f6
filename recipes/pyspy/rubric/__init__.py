"""The grader of the flame graph task, mirrored to the last digit."""
