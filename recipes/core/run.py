"""An import path of release 0.1.0. New code imports from `recipes.api`."""

from recipes.core.engine.run import Run

__all__ = ["Run"]
