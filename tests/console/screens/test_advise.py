from console.screens.advise import AdviseScreen
from recipes.postgres.advisor.advice import Options
from recipes.postgres.workload import parse_queries
from tests.console.driving import console, text, until
from tests.recipes.postgres.advisor.helping import BY_CUSTOMER, ORDERS, indexes_in, load


async def test_it_asks_advises_tries_an_own_index_and_applies_only_when_confirmed(dsn):
    load(dsn, ORDERS)
    screen = AdviseScreen(dsn, "shop", parse_queries(BY_CUSTOMER), Options(), agreed=False)
    async with console(None, (160, 45), lambda *_: screen) as pilot:
        await until(pilot, "Trials block writes")
        await pilot.press("down", "enter")
        await until(pilot, "The database is as it was")
        assert "Seq Scan" in text(pilot)
        assert "(customer)" in text(pilot)
        await pilot.press("i", *"code", "enter")
        await until(pilot, "Your index was tried")
        assert "(code)" in text(pilot)
        await pilot.press("a", "enter")
        assert list(indexes_in(dsn)) == ["orders_pkey"]
        await pilot.press("a", "down", "enter")
        await until(pilot, "Created 1 index")
    assert list(indexes_in(dsn).values()) == [True, True]
