"""The public API: all that a recipe's author imports. See docs/recipes.md.

Later releases keep these names working. Every other module is internal.
"""

from recipes.core.engine.questions import Choice, Consent, Line, Option, Prose, Question
from recipes.core.engine.recipe import Flag, Recipe, Step, guides
from recipes.core.engine.run import Run
from recipes.core.grading.results import Results
from recipes.core.grading.rubric import Cap, Criterion, Finding, Group, Rubric, Vision
from recipes.core.system.dependencies import Dependency, on_path
from recipes.core.system.problems import BadInput, Problem
from recipes.core.workspace.workspace import Workspace
from recipes.review.demo.demo_edits import Change, Demo, overwrite, remove, rewrite
from recipes.review.export.template import ExportTemplate
from recipes.review.verify.evidence import Evidence
from recipes.review.verify.findings import Flaw
from recipes.review.verify.runner import Verifier
from recipes.tools.install.on_demand import ensure_installed

__all__ = [
    "BadInput", "Cap", "Change", "Choice", "Consent", "Criterion", "Demo", "Dependency", "Evidence",
    "ExportTemplate", "Finding", "Flag", "Flaw", "Group", "Line", "Option", "Problem", "Prose",
    "Question", "Recipe", "Results", "Rubric", "Run", "Step", "Verifier", "Vision", "Workspace",
    "ensure_installed", "guides", "on_path", "overwrite", "remove", "rewrite",
]  # fmt: skip
