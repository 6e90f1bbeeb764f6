"""An import path of release 0.1.0. New code imports from `recipes.api`."""

from recipes.core.engine.recipe import Job, Recipe, Step, guides

__all__ = ["Job", "Recipe", "Step", "guides"]
