from dataclasses import replace

from console.tui.screens.advise import AdviseScreen
from recipes.core.system import paths
from recipes.postgres.advisor import report
from recipes.postgres.advisor.advice import Options
from recipes.postgres.sql.workload import parse_queries
from tests.support.driving import console, press, text, until
from tests.support.postgres.advisor import BY_CUSTOMER, ORDERS, indexes_in, load, run
from tests.support.postgres.production import reader


def index_row(pilot, *words):
    lines = text(pilot).splitlines()
    return any(all(word in line for word in ("B  ", *words)) for line in lines)


async def test_it_asks_advises_tries_an_own_index_and_applies_only_when_confirmed(dsn):
    load(dsn, ORDERS)
    screen = AdviseScreen(dsn, "shop", parse_queries(BY_CUSTOMER), Options(), agreed=False)
    async with console(None, (160, 45), lambda *_: screen) as pilot:
        await until(pilot, "Trials block writes")
        await pilot.press("down", "enter")
        await until(pilot, "The database is as it was")
        await until(pilot, "Seq Scan")
        await until(pilot, lambda: index_row(pilot, "(customer)", "✓", "advised"))
        await pilot.press("i", *"code", "enter")
        await until(pilot, "Your index was tried")
        await until(pilot, lambda: index_row(pilot, "(code)", "·", "ignored", "yours"))
        await until(pilot, "doesn't filter, join or sort orders by code")
        await press(pilot, "t", "Your attempts")
        await until(pilot, lambda: index_row(pilot, "Q1", "ignored", "unused", "unrelated"))
        await press(pilot, "enter", "with your index")
        await press(pilot, "escape", "Your attempts")
        await press(pilot, "escape", lambda: pilot.app.screen is screen)
        await press(pilot, "a", "Create them")
        await press(pilot, "enter", lambda: pilot.app.screen is screen)
        assert screen.check_action("apply", ())  # no work was started
        assert list(indexes_in(dsn)) == ["orders_pkey"]
        await press(pilot, "a", "Create them")
        await press(pilot, "down enter", "Created 1 index")
        await until(pilot, lambda: index_row(pilot, "(customer)", "✓", "created"))
    assert set(indexes_in(dsn)) == {"orders_pkey", *screen.created.values()}
    assert list(indexes_in(dsn).values()) == [True, True]


async def test_what_is_ticked_is_what_is_printed_and_each_has_a_name_of_its_own(dsn):
    load(dsn, ORDERS)
    screen = AdviseScreen(dsn, "shop", parse_queries(BY_CUSTOMER), Options(), agreed=True)
    async with console(None, (160, 45), lambda *_: screen) as pilot:
        await until(pilot, "The database is as it was")
        await pilot.press("i", *"customer) WHERE (id > 0", "enter")
        await until(pilot, "Your index was tried")
        await press(pilot, "space", lambda: index_row(pilot, "WHERE", "✓", "yours"))
        run(dsn, report.migration(screen.advice, screen.ticked).replace("CONCURRENTLY", ""))
        assert len(indexes_in(dsn)) == 3
        await press(pilot, "down space", lambda: index_row(pilot, "·", "advised"))
        assert report.migration(screen.advice, screen.ticked).count("CREATE INDEX") == 1


async def test_the_prompt_offers_a_copy_which_a_reader_can_search(dsn):
    load(dsn, ORDERS)
    screen = AdviseScreen(reader(dsn), "shop", parse_queries(BY_CUSTOMER), Options(), agreed=False)
    async with console(None, (80, 24), lambda *_: screen) as pilot:
        await until(pilot, "Use a private copy")
        await press(pilot, "down down enter", "will be copied")
        await press(pilot, "down enter", "The database is as it was")
        assert [index.name for index in screen.advice.indexes] == ["orders_customer_idx"]
        await until(pilot, "q prints the migration")
        await pilot.press("a")
        assert pilot.app.screen is screen  # it offers no apply to a read-only login
        await pilot.press("i", *"code", "enter")
        await until(pilot, "Your index was tried")
        assert len(list(paths.cache().glob("copies/*"))) == 1
    assert not list(paths.cache().glob("copies/*"))


async def test_it_shows_values_write_costs_and_what_could_be_dropped(dsn):
    load(dsn, f"{ORDERS}; CREATE INDEX again ON orders (id)")
    (query,) = parse_queries("SELECT * FROM orders WHERE customer = $1")
    queries = [replace(query, calls=30, total_ms=900, queryid=-77)]
    screen = AdviseScreen(dsn, "shop", queries, Options(), agreed=True)
    async with console(None, (160, 45), lambda *_: screen) as pilot:
        for words in ("1 index to drop", "of 900 ms", "writes +", "Values from the data: $1 = "):
            await until(pilot, words)
        await until(pilot, "Q1 (queryid -77): 30 calls")
        await press(pilot, "d", "It duplicates orders_pkey")
    assert set(indexes_in(dsn)) == {"orders_pkey", "again"}
