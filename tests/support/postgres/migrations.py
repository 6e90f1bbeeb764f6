"""Running a migration with the tool that it was written for. Each runner returns up and down."""

import json
import shutil
import subprocess
import sys

import psycopg
import pytest


def _call(*command, **options):
    def call():
        done = subprocess.run(command, capture_output=True, text=True, **options)
        assert done.returncode == 0, done.stdout + done.stderr

    return call


def sql(text, dsn, folder):
    reverse = text.partition("-- To reverse it:\n")[2].partition("\n\n")[0]
    down = "\n".join(line.removeprefix("-- ") for line in reverse.splitlines())
    return [_call("psql", "-Xq", "-v", "ON_ERROR_STOP=1", dsn, input=each) for each in (text, down)]


def django(text, dsn, folder, earlier=None):
    """`earlier` is the text of a first migration, shop.0001_earlier, which `down` goes back to."""
    pytest.importorskip("django")
    options = psycopg.conninfo.conninfo_to_dict(dsn)
    database = {"ENGINE": "django.db.backends.postgresql", "NAME": options.pop("dbname")}
    databases = {"default": database | {"OPTIONS": options}}
    (folder / "site_settings.py").write_text(
        f"INSTALLED_APPS = ['shop']\nDATABASES = {databases!r}"
    )
    (migrations := folder / "shop" / "migrations").mkdir(parents=True)
    (migrations / "__init__.py").touch()
    (migrations / "0002_indexes.py").write_text(text)
    if earlier:
        (migrations / "0001_earlier.py").write_text(earlier)
    migrate = (sys.executable, "-m", "django", "migrate", "--settings", "site_settings", "shop")
    return _call(*migrate, cwd=folder), _call(*migrate, "0001" if earlier else "zero", cwd=folder)


def alembic(text, dsn, folder, earlier=None):
    """`earlier` is the text of a first revision, which `down` goes back to."""
    pytest.importorskip("alembic")
    (folder / "alembic.ini").write_text("[alembic]\nscript_location = .\n")
    (folder / "env.py").write_text(
        f"""import psycopg, sqlalchemy
from alembic import context
engine = sqlalchemy.create_engine("postgresql+psycopg://", creator=lambda: psycopg.connect({dsn!r}))
with engine.connect() as connection:
    context.configure(connection=connection)
    with context.begin_transaction():
        context.run_migrations()
"""
    )
    (folder / "versions").mkdir()
    (folder / "versions" / "indexes.py").write_text(text)
    if earlier:
        (folder / "versions" / "earlier.py").write_text(earlier)
    tool = (sys.executable, "-m", "alembic")
    return _call(*tool, "upgrade", "head", cwd=folder), _call(*tool, "downgrade", "-1", cwd=folder)


def rails(text, dsn, folder):
    ruby = ("ruby", "-ractive_record", "-rpg", "-rjson", "-e")
    if not shutil.which("ruby") or subprocess.run([*ruby, ""], capture_output=True).returncode:
        pytest.skip("Ruby's activerecord and pg are not installed")
    options = psycopg.conninfo.conninfo_to_dict(dsn)
    options |= {"adapter": "postgresql", "database": options.pop("dbname")}
    (folder / "20260101000000_add_advised_indexes.rb").write_text(text)
    script = """ActiveRecord::Base.establish_connection(JSON.parse(ARGV[0]))
        versions = ActiveRecord::VERSION::STRING < "7.1" ? [ActiveRecord::SchemaMigration] : []
        ActiveRecord::MigrationContext.new(".", *versions).send(ARGV[1])"""
    return [_call(*ruby, script, json.dumps(options), to, cwd=folder) for to in ("up", "down")]


RUNNERS = {"sql": sql, "django": django, "alembic": alembic, "rails": rails}
