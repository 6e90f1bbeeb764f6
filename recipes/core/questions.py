"""An import path of release 0.1.0. New code imports from `recipes.api`."""

from recipes.core.engine.questions import Choice, Consent, Line, Option, Prose, Question

__all__ = ["Choice", "Consent", "Line", "Option", "Prose", "Question"]
