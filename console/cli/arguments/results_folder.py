"""The -w of `verify` and `export`, which may name a workspace or its results folder."""

from dataclasses import replace

from recipes import registry
from recipes.core.engine.recipe import Job
from recipes.core.system.problems import BadInput
from recipes.core.workspace.workspace import Workspace
from recipes.review.verify.runner import has_any_file


def around_results(job: Job) -> Job:
    """If -w names a results folder, use the workspace above it. Refuse another recipe's results."""
    root = job.workspace.root
    is_own_workspace = job.workspace.external_state and job.workspace.state_dir.is_dir()
    if root.name == "results" and not job.workspace.results.exists() and not is_own_workspace:
        job = replace(job, workspace=Workspace(root.parent))
    if job.recipe.rubric and not has_any_file(job):
        for other in registry.load_all().recipes:
            name = other.name
            if has_any_file(replace(job, recipe=other)):
                raise BadInput(
                    f"{job.workspace.root} has results of {name}, and none of {job.recipe.name}.",
                    f"Give {name} as the recipe.",
                )
    return job
