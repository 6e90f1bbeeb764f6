"""Files as people save them give the clean file's result, or a message that names the cause."""

import pytest

from recipes.core.grading.results import Results
from recipes.core.system import paths, settings
from recipes.core.system.problems import BadInput
from recipes.core.workspace.workspace import Workspace
from recipes.postgres.advisor.sources.arguments import given_values
from recipes.postgres.practice.fix import read_fix
from recipes.postgres.server.schema import check_schema_file
from recipes.postgres.sql.create_index import parse_indexes
from recipes.postgres.sql.workload import parse_queries
from recipes.postgres.verify import entries
from recipes.review.verify.evidence import Evidence
from recipes.taskfile.reading.discovery import find_task_files
from recipes.taskfile.reading.transcript import read_reply


@pytest.fixture(
    params=[("\r", "utf-8"), ("\r\n", "utf-16"), ("\r\r\n", "utf-8-sig")],
    ids=["CR", "UTF-16", "CRCRLF"],
)
def save(request):
    def write(path, text):
        end, encoding = request.param
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.replace("\n", end).encode(encoding))
        return path

    return write


@pytest.fixture
def settings_file(tmp_path, monkeypatch):
    monkeypatch.setattr(paths, "settings_file", lambda: tmp_path / "settings.toml")
    return paths.settings_file()


def test_a_reply_keeps_its_paragraphs(tmp_path, save):
    assert read_reply(str(save(tmp_path / "reply", "One.\n\nTwo.\n"))) == "One.\n\nTwo.\n"


def test_a_task_file_is_listed(tmp_path, save):
    task = save(tmp_path / "a.md", "---\nid: a\n---\n## Prompt\nCount.\n")
    assert find_task_files(tmp_path) == [task]


def test_verify_reads_a_table_row_by_row(tmp_path, save):
    save(tmp_path / "results/report.md", "| a |\n| - |\n")
    assert Evidence(Results(Workspace(tmp_path), None)).text("report.md") == "| a |\n| - |\n"


def test_verify_says_that_a_malformed_optimization_plan_is_unchecked(tmp_path, save):
    save(tmp_path / "results/optimization_plan.json", '```json\n{"queries": []}\n```\n')
    evidence = Evidence(Results(Workspace(tmp_path), None))
    assert not [*entries.from_plans(evidence), *entries.proposals(evidence)]
    assert len(evidence.unchecked) == 1 and "not a JSON object" in evidence.unchecked[0]


@pytest.mark.parametrize("line", ["sandbox = false", 'Sandbox = "False"', 'sandbox = "no"'])
def test_a_switch_that_is_off_is_off(settings_file, save, line):
    save(settings_file, f'version = "1"\n[Browser]\n{line}\n')
    assert settings.switch("UNSET", "browser", "sandbox", default=True) is False


def test_a_switch_that_is_neither_is_refused(settings_file):
    settings_file.write_text('[browser]\nsandbox = "never"\n')
    with pytest.raises(BadInput, match="sandbox can't be 'never'"):
        settings.switch("UNSET", "browser", "sandbox", default=True)


def test_a_comment_ends_at_a_lone_cr():
    script = "-- mine\rCREATE INDEX ON a (t);\r-- then\rCREATE INDEX ON b (t);\r"
    assert [each.table for each in parse_indexes(script)] == ["a", "b"]
    assert len(read_fix(script).statements) == 2


def test_queries_files_joined_with_their_byte_order_marks():
    files = ["-- Q1: one\nTABLE a;\n", "-- Q7: seven\nTABLE b;\n"]
    assert parse_queries("".join(f"\ufeff{each}" for each in files)) == parse_queries(
        "".join(files)
    )


@pytest.mark.parametrize(("character", "code"), [("\xa0", "00A0"), ("\u200b", "200B")])
def test_an_invisible_character_in_sql_is_named(character, code):
    with pytest.raises(BadInput, match=rf"invisible character \(U\+{code}"):
        parse_indexes(f"CREATE{character}INDEX ON a (t);")


def test_values_keep_spaces_and_quotes_only_inside_double_quotes():
    queries = parse_queries("SELECT $1, $2")
    assert given_values(["q1 = 42 , open "], queries) == {"Q1": ["42", "open"]}
    assert given_values(["""Q1="a ","'b'" """.strip()], queries) == {"Q1": ["a ", "'b'"]}
    for quoted in ("'open'", "“open”"):
        with pytest.raises(BadInput, match="would be part of it"):
            given_values([f"Q1=42,{quoted}"], queries)


def test_a_schema_is_refused_only_where_psql_would_misread_it(tmp_path):
    schema, file = "\\echo tables\nCREATE TABLE é ();\n", tmp_path / "schema.sql"
    for data, cause in [
        (schema.encode("utf-16"), "is UTF-16"),
        (schema.replace("\n", "\r").encode(), "end in CR alone"),
    ]:
        file.write_bytes(data)
        with pytest.raises(BadInput, match=cause):
            check_schema_file(file)
    for data in (schema.encode("latin-1"), schema.replace("\n", "\r\n").encode(), b"TABLE a;\r"):
        file.write_bytes(data)
        check_schema_file(file)
