"""An import path of release 0.1.0. New code imports from `recipes.api`."""

from recipes.core.grading.rubric import Cap, Criterion, Finding, Group, Rubric, Vision

__all__ = ["Cap", "Criterion", "Finding", "Group", "Rubric", "Vision"]
