"""The verdict on an index, from times that a busy machine has disturbed."""

import itertools
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from recipes.postgres.diagnosis.measure import measure, verdict_of
from recipes.postgres.diagnosis.model import Verdict
from recipes.postgres.plans.reader import parse_plan

SCAN = {"Node Type": "Seq Scan", "Shared Hit Blocks": 100}
GATHER = {**SCAN, "Workers Planned": 2}
INDEX = {"Node Type": "Index Scan", "Index Name": "tried", "Shared Hit Blocks": 90}


class Recorded:
    """Gives the times in turn, and then the last one again. None is a timeout."""

    timeout_s = 10

    def __init__(self, node, *times, serial_ms=None):
        self.node, self.serial_ms = node, serial_ms
        self.times = itertools.chain(times, itertools.repeat(times[-1]))

    async def plan(self, settings):
        return parse_plan(json.dumps([{"Plan": self.node}]))

    async def run(self, *, detailed=False, serial=False):
        ms = self.serial_ms if serial and self.serial_ms else next(self.times)
        return ms and parse_plan(json.dumps([{"Plan": self.node, "Execution Time": ms}]))


@pytest.mark.parametrize(
    ("without", "with_index", "verdict"),
    [
        pytest.param((SCAN, 3589), (INDEX, 4867), Verdict.SLOWER, id="slower"),
        pytest.param((SCAN, 900, 90, 80, 10), (INDEX, 14), Verdict.SLOWER, id="stalled baseline"),
        pytest.param((SCAN, 10), (INDEX, 90, 70, 50, 1), Verdict.HELPS, id="stalled trial"),
        pytest.param((SCAN, 10), (INDEX, 9.5), Verdict.NO_GAIN, id="tie"),
        pytest.param((SCAN, 0.03), (INDEX, 0.02), Verdict.NO_GAIN, id="under a round trip"),
        pytest.param((SCAN, 90), (SCAN, 10), Verdict.IGNORED, id="same plan"),
        pytest.param((SCAN, None), (INDEX, 10), Verdict.HELPS, id="timeout before"),
        pytest.param((SCAN, 10), (INDEX, None), Verdict.SLOWER, id="timeout after"),
    ],
)
async def test_verdict(without, with_index, verdict):
    assert (await measure(Recorded(*without), Recorded(*with_index), {"tried"})).verdict is verdict


@pytest.mark.parametrize(
    ("with_index", "before_ms"),
    [(SCAN, 8000), (SCAN | {"Total Cost": 5}, 9000)],
)
async def test_a_slow_query_is_not_run_again_for_the_same_plan(with_index, before_ms):
    measured = await measure(Recorded(SCAN, 9000), Recorded(with_index, 8000), {"tried"})
    assert (measured.verdict, measured.before_ms) == (Verdict.IGNORED, before_ms)


async def test_slow_workers_do_not_make_an_index_help():
    measured = await measure(Recorded(GATHER, 30, serial_ms=10), Recorded(INDEX, 15), {"tried"})
    assert (measured.verdict, measured.before_ms) == (Verdict.SLOWER, 10)


@given(st.floats(0.01, 1e4), st.lists(st.tuples(st.floats(1, 50), st.floats(1, 50))))
def test_one_undisturbed_baseline_keeps_a_slower_index_from_helping(ms, loads):
    pairs = [(ms * before, 1.1 * ms * after) for before, after in [(1, 7), *loads]]
    assert verdict_of(pairs) is not Verdict.HELPS
