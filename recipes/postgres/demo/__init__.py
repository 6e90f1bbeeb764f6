"""The demo of the slow-query grader."""
