"""Checks of a recipe's declaration. Each raises an error that tells its author what to change."""

from recipes.core.engine.recipe import Recipe


def check_declaration(recipe: Recipe) -> None:
    """Quick enough for every start: it imports nothing."""
    if not recipe.steps:
        raise ValueError("it has no steps")
    for step in recipe.steps:
        if not callable(step.outputs):
            raise TypeError(f"`outputs` of step {step.id} must be a function of the workspace")
        for id in step.after:
            _check_step(recipe, id, f"`after` of step {step.id}")


def check_code(recipe: Recipe) -> None:
    """Imports the steps and the rubric."""
    for step in recipe.steps:
        if not hasattr(step.code, "perform"):
            raise ValueError(f"{step.module}, the module of step {step.id}, has no `perform`")
    if not (rubric := recipe.rubric):
        return
    known = {*rubric.checks, *rubric.judge_questions, *(group.key for group in rubric.groups)}
    for criterion in rubric.criteria:
        if criterion.step:
            _check_step(recipe, criterion.step, f"criterion {criterion.id}")
        for key in criterion.keys:
            if key not in known:
                raise ValueError(f"criterion {criterion.id} names {key!r}, which is not a check")


def _check_step(recipe: Recipe, id: str, where: str) -> None:
    if all(step.id != id for step in (*recipe.steps, *recipe.unlisted_steps)):
        raise ValueError(f"{where} names {id!r}, which is not a step")
