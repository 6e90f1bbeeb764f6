"""Each kind of migration is applied and reversed by its own tool, where that is installed."""

import pytest

from recipes.postgres.advisor import report
from recipes.postgres.advisor.advice import Advice
from recipes.postgres.advisor.explanations import candidate_of
from recipes.postgres.advisor.measure.trial_indexes import Built
from recipes.postgres.advisor.migrations import Style
from tests.support.postgres.advisor import run
from tests.support.postgres.migrations import RUNNERS

AWKWARD = """(lower(note)) WHERE note <> ' :name 100%s #{x} \\d "q" é'::text"""
DEFINITIONS = """SELECT indexdef FROM pg_indexes WHERE tablename IN ('Odd one', 'parted')"""


@pytest.mark.parametrize("format", RUNNERS)
def test_it_applies_and_reverses(dsn, tmp_path, format):
    run(
        dsn, 'CREATE TABLE "Odd one" (note text); CREATE TABLE parted (k int) PARTITION BY HASH (k)'
    )
    built = Built("A b", [], [], 0, schema="public", table="Odd one", definition=AWKWARD)
    parted = built._replace(name="k", table="parted", definition="(k)", partitioned=True)
    chosen = [candidate_of(built._replace(on_expressions=True)), candidate_of(parted)]
    up, down = RUNNERS[format](
        report.migration(Advice((), ()), chosen, Style(format)), dsn, tmp_path
    )
    up()
    definitions = sorted(run(dsn, DEFINITIONS))
    assert len(definitions) == 2
    assert AWKWARD.partition("<> ")[2] in definitions[0][0]
    down()
    assert run(dsn, DEFINITIONS) == []
