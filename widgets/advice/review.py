"""The existing indexes that could be dropped, and the foreign keys that have none."""

from textual.content import Content

from recipes.postgres.advisor import report
from recipes.postgres.advisor.advice import Review
from recipes.postgres.plans.units import printable


def review_text(review: Review) -> Content:
    lines = [(report.drop_heading(review), "bold")]
    for each in review.drop:
        lines += [("", ""), (report.drop_line(each), ""), (each.ddl, "$text-primary")]
    if review.note:
        lines += [("", ""), (review.note, "$text-muted")]
    if review.foreign_keys:
        lines += [("", ""), (report.foreign_key_heading(review), "bold")]
    for key in review.foreign_keys:
        lines += [("", ""), (report.foreign_key_line(key), ""), (key.ddl, "$text-primary")]
    return Content("\n").join(Content.styled(printable(text), style) for text, style in lines)
