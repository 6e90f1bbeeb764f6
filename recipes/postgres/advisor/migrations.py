"""The statements that create indexes and take them away again, as each framework wants them."""

import hashlib
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from recipes.core.system.problems import BadInput
from recipes.postgres.advisor.advice import Candidate
from recipes.postgres.plans.units import printable

NAME = "Add advised indexes"
TIMEOUT_NOTE = "Run it with statement_timeout = 0: a build that is cut off leaves an invalid index."

ATTACH_NOTE = "This only attaches the partitions' indexes above, so its lock on writes is brief."


@dataclass(frozen=True)
class Step:
    up: str
    down: str = ""
    notes: Sequence[str] = ()


@dataclass(frozen=True)
class Style:
    format: str = "sql"
    after: str | None = None  # the migration that this one follows

    def __post_init__(self) -> None:
        if self.after and self.format not in ("django", "alembic"):
            raise BadInput("--after is for --format django and alembic.", "Leave it out.")
        if self.after and self.format == "django" and not re.fullmatch(r"\w+\.\w+", self.after):
            raise BadInput(
                "--after must name a Django app and its latest migration.",
                "Write it as shop.0007_order_state, without .py.",
            )


def steps(chosen: Sequence[Candidate], notes: Callable[[Candidate], Sequence[str]]) -> list[Step]:
    analyses = sorted({each.analyze for each in chosen} - {""})
    why = ["The planner needs statistics on the indexed expressions."]
    creating = [step for each in chosen for step in _creating(each, notes(each))]
    return creating + [Step(sql, notes=why) for sql in analyses]


def _creating(index: Candidate, notes: Sequence[str]) -> list[Step]:
    if not (parts := index.partition_indexes):
        return [Step(index.ddl, index.reverse_ddl, notes)]
    return [
        Step(parts[0].ddl, parts[0].reverse_ddl, notes),
        *(Step(each.ddl, each.reverse_ddl) for each in parts[1:]),
        Step(index.ddl, index.reverse_ddl, [ATTACH_NOTE]),
    ]


def script(style: Style, before: Sequence[str], body: Sequence[Step], after: Sequence[str]) -> str:
    """`before` and `after` become comments."""
    mark, write = FORMATS[style.format]
    if body:
        before = [*before, "", TIMEOUT_NOTE]
    parts = (_comments(mark, before), write(body, style.after), _comments(mark, after))
    return "\n\n".join("\n".join(lines) for lines in parts if lines)


def _comments(mark: str, notes: Sequence[str]) -> list[str]:
    return [f"{mark} {printable(note)}".rstrip() for note in notes]


def _reversed(body: Sequence[Step]) -> list[str]:
    return [step.down for step in reversed(body) if step.down]


def _sql(body: Sequence[Step], after: str | None) -> list[str]:
    if not body:
        return []
    lines = ["-- Run this outside a transaction: CONCURRENTLY is refused inside one."]
    for step in body:
        if step.notes:
            lines += ["", *_comments("--", step.notes)]
        lines.append(step.up)
    return [*lines, "", *_comments("--", ["To reverse it:", *_reversed(body)])]


def _django(body: Sequence[Step], after: str | None) -> list[str]:
    follows = f"[{tuple(after.split('.'))!r}]" if after else "[]  # add the app's latest migration"
    lines = [
        "from django.db import migrations",
        "",
        "",
        "class Migration(migrations.Migration):",
        "    atomic = False  # CONCURRENTLY is refused inside a transaction",
        "",
        f"    dependencies = {follows}",
        "",
        "    operations = [",
    ]
    for step in body:
        down = f"[{step.down!r}]" if step.down else "migrations.RunSQL.noop"
        lines += _comments("        #", step.notes)
        lines += ["        migrations.RunSQL(", f"            sql=[{step.up!r}],"]
        lines += [f"            reverse_sql={down},", "        ),"]
    return [*lines, "    ]"]


def _alembic(body: Sequence[Step], after: str | None) -> list[str]:
    def execute(sql: str) -> str:
        # SQLAlchemy takes :name for a parameter, even inside a string.
        escaped = re.sub(r"(?<![:\w\\]):(?=\w)", r"\\:", sql)
        return f"        op.execute({escaped!r})"

    revision = hashlib.sha256(repr([after, *(step.up for step in body)]).encode()).hexdigest()[:12]
    block = "    with op.get_context().autocommit_block():"
    up = [line for s in body for line in (*_comments("        #", s.notes), execute(s.up))]
    return [
        f'"""{NAME}"""',
        "",
        "from alembic import op",
        "",
        f"revision = {revision!r}",
        f"down_revision = {after!r}"
        + ("" if after else "  # set it to what `alembic heads` prints"),
        *("", "", "def upgrade():", "    # CONCURRENTLY is refused inside a transaction.", block),
        *(up or ["        pass"]),
        *("", "", "def downgrade():", block),
        *([execute(sql) for sql in _reversed(body)] or ["        pass"]),
    ]


def _rails(body: Sequence[Step], after: str | None) -> list[str]:
    def execute(sql: str) -> str:
        escaped = re.sub(r'["\\#]', r"\\\g<0>", sql).replace("\n", r"\n")
        return f'    execute "{escaped}"'

    return [
        f"# Save it as db/migrate/TIMESTAMP_{NAME.lower().replace(' ', '_')}.rb",
        f"class {NAME.title().replace(' ', '')} < ActiveRecord::Migration[6.1]",
        "  disable_ddl_transaction! # CONCURRENTLY is refused inside a transaction",
        *("", "  def up"),
        *(line for step in body for line in (*_comments("    #", step.notes), execute(step.up))),
        *("  end", "", "  def down"),
        *map(execute, _reversed(body)),
        *("  end", "end"),
    ]


FORMATS: dict[str, tuple[str, Callable[[Sequence[Step], str | None], list[str]]]] = {
    "sql": ("--", _sql),
    "django": ("#", _django),
    "alembic": ("#", _alembic),
    "rails": ("#", _rails),
}
