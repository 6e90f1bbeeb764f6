"""Recipes, their steps, and the engine that runs them."""
