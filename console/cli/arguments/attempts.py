"""Which reply, transcript and verdicts on a command line belong to which -w."""

from dataclasses import dataclass, field

import click

from recipes.core.system.problems import BadInput

GIVEN = "console.cli.arguments.attempts"
PER_ATTEMPT = ("replies", "transcript", "verdicts", "rubric_scores")
FORM = "Put each after its own -w, as in: -w mine --reply mine.txt -w agent --transcript log.jsonl"


@dataclass
class AttemptOptions:
    workspace: str | None
    given: list[tuple[str, str]] = field(default_factory=list)
    """The name and the value of each option."""

    def all(self, name: str) -> list[str]:
        return [value for option, value in self.given if option == name]

    def last(self, name: str) -> str | None:
        return next(reversed(self.all(name)), None)

    @property
    def files(self) -> tuple[str, ...]:
        return tuple(value for option, value in self.given if option != "rubric_scores")


class AttemptsCommand(click.Command):
    """Remembers the order of its options, which click does not pass on."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        values, _, order = self.make_parser(ctx).parse_args(list(args))
        names = [each.name for each in order if each.name in ("workspaces", *PER_ATTEMPT)]
        remaining = {name: iter(values[name]) for name in names if name}
        ctx.meta[GIVEN] = [(name, next(remaining[name])) for name in names if name]
        return super().parse_args(ctx, args)


def attempts_given(prompts: int) -> list[AttemptOptions]:
    """One for each -w, and at least one. `prompts` is how many replies an attempt can have."""
    shared, attempts = AttemptOptions(None), []
    for name, value in click.get_current_context().meta[GIVEN]:
        if name == "workspaces":
            attempts.append(AttemptOptions(value))
        else:
            (attempts[-1] if attempts else shared).given.append((name, value))
    if len(attempts) < 2:
        only = attempts[0] if attempts else AttemptOptions(None)
        return [AttemptOptions(only.workspace, shared.given + only.given)]
    for name in PER_ATTEMPT:
        _distribute(name, shared, attempts, prompts if name == "replies" else 1)
    if sum(each.files.count("-") for each in attempts) > 1:
        raise BadInput("Standard input can be read for only one attempt.", FORM)
    return attempts


def _distribute(
    name: str, shared: AttemptOptions, attempts: list[AttemptOptions], most: int
) -> None:
    """Settle the options that stand before the first -w, or all together after the last."""
    flag = "--reply" if name == "replies" else f"--{name.replace('_', '-')}"
    holders = [each for each in (shared, *attempts) if each.all(name)]
    values = [value for each in holders for value in each.all(name)]
    together = len(holders) == 1 and (holders[0] is shared or holders[0] is attempts[-1])
    if together and most == 1 and len(values) == len(attempts):
        holders[0].given = [each for each in holders[0].given if each[0] != name]
        for attempt, value in zip(attempts, values, strict=True):
            attempt.given.append((name, value))
    elif any(len(each.all(name)) > most for each in holders) or (shared.all(name) and not together):
        raise BadInput(f"It is not clear which attempt each {flag} belongs to.", FORM)
    else:
        for attempt in attempts:
            attempt.given += [(name, value) for value in shared.all(name)]
