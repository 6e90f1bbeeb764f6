"""What the user agrees to before indexes are tried on their own database."""

from recipes.postgres.advisor.advice import Options

SIDE_EFFECTS = (
    "The locks can deadlock with the application, which fails a transaction, and they cancel "
    "autovacuum. Trials can take 8 times the tables' size in disk, and in WAL that replicas "
    "receive. Analyzing an expression resets the table's count towards autoanalyze. A role that "
    "isn't superuser can't try an updated table while an older transaction is open."
)
OFFER = "--copy avoids all this: it only reads, and searches a private copy."


def search_risks(database: str, options: Options) -> str:
    writes = " Queries that write are run too, and rolled back." if options.allow_writes else ""
    return (
        f"Trial indexes will be built in {database}, and rolled back. Until then, for up to about "
        f"{options.time_limit_s:g} s, they block writes to the queries' tables.{writes} "
        f"{SIDE_EFFECTS}"
    )


def own_index_risks(database: str) -> str:
    return (
        f"Your indexes will be built in {database}, and rolled back. While each is built and the "
        f"queries are timed, it will block writes to its table. {SIDE_EFFECTS}"
    )
