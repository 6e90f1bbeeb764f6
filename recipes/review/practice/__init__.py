"""Endless exercises for any recipe: topics, seeds, progress, and what to practise next."""
