from pathlib import Path

from recipes.taskfile.explain.criteria import match_criteria
from recipes.taskfile.reading.reader import parse_task


def matched(criteria, keys):
    listed = "".join(f"- [ ] {each}\n" for each in criteria)
    text = f"---\nid: t\n---\n## Prompt\nDo it.\n## Grading Criteria\n{listed}"
    return match_criteria(parse_task(text, Path("t.md")), keys)


def test_words_match_whatever_the_order():
    criteria = ["The date is next Monday", "A guest is invited", "The file was created"]
    keys = ["file_created", "guest_present", "date_correct", "overall_score"]
    assert matched(criteria, keys) == {
        1: ("date_correct",),
        2: ("guest_present",),
        3: ("file_created",),
    }


def test_a_criterion_may_name_several_keys():
    criteria = ["`row_count` and `row_order` are right", "It reads well"]
    assert matched(criteria, ["row_count", "row_order", "x"]) == {1: ("row_count", "row_order")}


def test_order_fills_a_gap_between_matches():
    criteria = ["The title is set", "Nothing is made up", "The total is right"]
    assert matched(criteria, ["title", "honest", "total"])[2] == ("honest",)


def test_equal_counts_alone_match_nothing():
    assert matched(["報告已建立", "總數正確"], ["total", "report"]) == {}


def test_a_key_that_fits_two_criteria_is_left_apart():
    assert matched(["The total is a number", "The total is right"], ["total"]) == {}
