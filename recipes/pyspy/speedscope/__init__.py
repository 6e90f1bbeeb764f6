"""The real speedscope: serving it, and staging it for a screenshot."""
