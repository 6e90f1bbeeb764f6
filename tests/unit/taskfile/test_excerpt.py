from recipes.core.grading.explanation import Explanation
from recipes.taskfile.grading.excerpt import excerpt
from recipes.taskfile.reading.sections import Code

CODE = Code(
    """def grade(row, n):
    month = f"七月 {n}"  # July
    return {"雨": float("七月" == row["month"] and n == 5), "free": 1.0 if n == 0.0 else 0.0,
        "other": row.get("day") == 31}""",
    10,
)
COLUMN = CODE.text.split("\n")[2].index("row")
VALUES = ((12, COLUMN, "'May'"),)
WHY = Explanation(
    "雨", 12, "5 rows: not 七月", (), "5 rows: not [hidden]", None, VALUES, (), VALUES
)


def test_literals_and_comments_are_masked_unless_the_sentence_gives_them():
    before, line, after = excerpt(CODE, WHY, ["雨", "free", "other"], spoilers=False)
    assert before.text.strip() == "month = •••  #•••"
    assert line.text.strip() == (
        'return {"雨": float(••• == row["month"] and n == 5), "free": 1.0 if n == ••• else 0.0,'
    )
    assert after.text.strip() == '"other": row.get("day") == •••}'
    assert line.values == ((line.text.index("row"), "'May'"),)


def test_on_request_the_source_is_as_written():
    lines = excerpt(CODE, WHY, [], spoilers=True)
    assert [(each.number, each.text) for each in lines] == list(
        enumerate(CODE.text.split("\n")[1:], 11)
    )
