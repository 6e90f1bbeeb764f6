"""The checklist and the views of a score."""
