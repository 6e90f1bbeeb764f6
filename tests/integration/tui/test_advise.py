from console.tui.screens.advise import AdviseScreen
from recipes.postgres.advisor import report
from recipes.postgres.advisor.advice import Options
from recipes.postgres.sql.workload import parse_queries
from tests.support.driving import console, text, until
from tests.support.postgres.advisor import BY_CUSTOMER, ORDERS, indexes_in, load, run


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


async def test_what_is_ticked_is_what_is_printed_and_each_has_a_name_of_its_own(dsn):
    load(dsn, ORDERS)
    screen = AdviseScreen(dsn, "shop", parse_queries(BY_CUSTOMER), Options(), agreed=True)
    async with console(None, (160, 45), lambda *_: screen) as pilot:
        await until(pilot, "The database is as it was")
        await pilot.press("i", *"customer) WHERE (id > 0", "enter")
        await until(pilot, "Your index was tried")
        await pilot.press("space")
        run(dsn, report.migration(screen.advice, screen.ticked).replace("CONCURRENTLY", ""))
        assert len(indexes_in(dsn)) == 3
        await pilot.press("down", "space")
        assert report.migration(screen.advice, screen.ticked).count("CREATE INDEX") == 1
