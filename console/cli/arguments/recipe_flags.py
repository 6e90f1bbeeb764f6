"""The options that recipes add to `open` and `run`."""

from typing import Any

import click

from recipes import registry
from recipes.core.engine.recipe import Flag


class RecipeCommand(click.Command):
    """Loads other recipes than the named one only for help, completion or an unknown option."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        typed = {each.partition("=")[0] for each in args if each.startswith("--")}
        wants_all = ctx.resilient_parsing or "-h" in args
        if wants_all or typed - self._known():
            # The named recipe comes first, so that it wins a flag that two recipes declare.
            for name in [each for each in args if each.lower() in registry.names()][:1]:
                if recipe := registry.load(name):
                    self._add(recipe.name, recipe.flags)
        if wants_all or typed - self._known():
            for recipe in registry.load_all().recipes:
                self._add(recipe.name, recipe.flags)
        return super().parse_args(ctx, args)

    def _known(self) -> set[str]:
        return {name for each in self.params for name in (*each.opts, f"--{each.name}")}

    def _add(self, recipe: str, flags: tuple[Flag, ...]) -> None:
        self.params += [_option(recipe, flag) for flag in flags if flag.name not in self._known()]


def _option(recipe: str, flag: Flag) -> click.Option:
    help = f"{recipe}: {flag.help}"
    if flag.kind is bool:
        return click.Option([flag.name], is_flag=True, help=help)
    kind: Any = flag.kind
    if flag.range:
        low, high = flag.range
        if flag.kind is int:
            kind = click.IntRange(int(low), int(high))
        else:
            kind = click.FloatRange(low, high, min_open=low == 0)
    return click.Option([flag.name], type=kind, metavar=flag.metavar, help=help)
