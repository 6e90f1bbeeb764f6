"""The workspace, its artifacts and its journal."""
