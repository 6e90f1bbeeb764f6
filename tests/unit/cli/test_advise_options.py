import sys

import pytest

from console.main import main


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--values", "Q2=1"], "not a query with parameters"),
        (["--values", "Q1=1,2"], "Q1 takes 1 value"),
        (["--top", "3"], "two sources"),
        (["--budget-mb", "nan"], "not a usable amount"),
    ],
)
def test_bad_options_are_refused_before_connecting(monkeypatch, capsys, tmp_path, arguments, words):
    (queries := tmp_path / "slow.sql").write_text("SELECT $1; SELECT 1")
    common = ["--dsn", f"host={tmp_path}", "--queries", str(queries)]
    monkeypatch.setattr(sys, "argv", ["opsconsole", "advise", *common, *arguments])
    with pytest.raises(SystemExit) as ended:
        main()
    out, err = capsys.readouterr()
    assert (ended.value.code, out) == (2, "")
    assert words in err
