"""Recipes, steps, rubrics, the workspace, the journal and the engine."""
