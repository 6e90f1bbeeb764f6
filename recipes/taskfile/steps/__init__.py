"""The steps that suit any task."""
