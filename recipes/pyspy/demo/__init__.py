"""The demo of the flame graph grader."""
