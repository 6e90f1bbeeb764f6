"""The slow-query investigation."""
