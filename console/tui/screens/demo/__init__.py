"""The demo of how a task is graded: a tour, a sandbox and scenarios."""
