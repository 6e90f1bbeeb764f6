from recipes.pyspy.profiles.comparison import compare
from recipes.pyspy.profiles.reader import parse_profile


def changes(before, after):
    found = compare(parse_profile(before), parse_profile(after))
    return [(change.after.name, round(change.points)) for change in found]


def test_largest_change_first_with_what_came_and_went():
    assert changes(b"gone 6\nkept 4", b"kept 5\nnew 5") == [
        ("gone", -60),
        ("new", 50),
        ("kept", 10),
    ]


def test_a_function_is_followed_into_another_folder():
    before = b"f (/old/job.py:1) 3\ng (/old/job.py:9) 1"
    assert changes(before, b"f (/new/job.py:2) 1\ng (/new/job.py:8) 1") == [("f", -25), ("g", 25)]


def test_an_ambiguous_move_is_not_guessed():
    assert len(changes(b"f (a/m.py:1) 1\nf (b/m.py:1) 1", b"f (c/m.py:1) 1")) == 3
