"""The parts of the score view, as lines of a given width."""

from collections.abc import Iterator
from textwrap import wrap

from textual.content import Content

from recipes.core.grading import gains
from recipes.core.grading.gains import NEGLIGIBLE, points
from recipes.core.grading.rubric import Rubric, ScoreBreakdown
from recipes.core.grading.scorecard import Scorecard, Status
from recipes.core.system.text import printable
from widgets.common.marks import mark

Lines = Iterator[Content]
FIGURE_WIDTH = 6
TABLE_WIDTH = 56
WARNING = "$text-warning"


def _status(value: float) -> Status:
    return "pass" if value >= 1 else "partial" if value > 0 else "fail"


def _row(left: Content, right: Content, width: int) -> Content:
    room = max(1, width - right.cell_length - 1)
    return left.truncate(room, ellipsis=True, pad=True) + " " + right


def _wrapped(text: str, width: int, indent: int = 0, style: str = "dim") -> Lines:
    for line in wrap(printable(text), max(8, width - indent)):
        yield Content.styled(" " * indent + line, style)


class _Scale:
    """Rows that end in a bar and a figure, every bar on one scale from 0 to 1."""

    def __init__(self, width: int) -> None:
        self.width = width
        self.cells = 20 if width >= 66 else 10 if width >= 50 else 0
        self.room = width - self.cells - FIGURE_WIDTH - 2

    def row(
        self, label: Content, value: float, *, start: float = 0, of: float = 0, colour: str = ""
    ) -> Content:
        """`value` of a possible `of`, stacked on `start`."""
        begin, end, most = (
            max(0, min(self.cells, round(at * self.cells)))
            for at in (start, start + value, start + max(value, of))
        )
        bar = Content.assemble(
            ("·" * begin, "$foreground 25%"),
            ("▆" * (end - begin), colour or "$primary"),
            ("▁" * (most - end), "$foreground 45%"),
            ("·" * (self.cells - most), "$foreground 25%"),
        )
        return _row(label, bar + f" {points(value):>{FIGURE_WIDTH}}", self.width)

    def limit(self, label: Content, limit: float, *, lowers: bool) -> Content:
        """A cap is a mark on the scale, since a bar would look like points earned."""
        before = max(0, min(self.cells - 1, round(limit * self.cells)))
        style = WARNING if lowers else "dim"
        track = Content.assemble(("·" * before, "$foreground 25%"), ("┃", style))
        figure = Content.styled(f"≤ {limit:.2f}".rjust(FIGURE_WIDTH + 1), style)
        return _row(label, track.truncate(self.cells, pad=True) + figure, self.width)

    def term(self, title: str, values: list[float], mean: float, weight: float) -> Content:
        product = Content(f"{mean:.2f} × {weight:g}")
        marks = Content().join(mark(_status(value)) for value in values)
        return _row(Content(f"  {title} ") + marks, product, self.room)


def breakdown(rubric: Rubric, card: Scorecard, width: int) -> Lines:
    """How the score is computed: the checks, their weights, the judge's share and the caps."""
    tally, scale, vision = rubric.tally(card.scores), _Scale(width), rubric.vision
    so_far = 0.0
    for group, value in tally.groups:
        term = scale.term(group.title, [card.scores[k] for k in group.keys], value, group.weight)
        yield scale.row(term, value * group.weight, start=so_far, of=group.weight)
        so_far += value * group.weight
    yield scale.row(Content.styled("The work", "bold"), tally.work, of=1)
    if vision and tally.judge is None:
        share = f"No judge has answered. One would give {vision.weight:.0%} of the score."
        yield from _wrapped(share, width, 2)
    elif vision and tally.judge is not None:
        own = tally.work * vision.work_weight
        term = scale.term("The work", [], tally.work, vision.work_weight)
        yield scale.row(term, own, of=vision.work_weight)
        who = "Simulated judge" if card.simulated else "The judge"
        answers = [card.scores[key] for key in vision.questions]
        term = scale.term(who, answers, tally.judge, vision.weight)
        yield scale.row(term, tally.judge * vision.weight, start=own, of=vision.weight)
        yield scale.row(Content.styled("Work and judge", "bold"), tally.uncapped, of=1)
    if tally.caps:
        yield Content("Caps: limits on the score, not points")
    for cap in reversed(tally.caps):
        lowers = cap.limit < tally.uncapped
        first, *rest = wrap(cap.reason, max(8, scale.room - 4))
        sign = Content.styled("  ▼ ", WARNING) if lowers else Content.styled("  ▽ ", "dim")
        label = sign + Content.styled(first, "" if lowers else "dim")
        yield scale.limit(label, cap.limit, lowers=lowers)
        yield from (Content.styled(f"    {line}", "" if lowers else "dim") for line in rest)
    if not tally.caps:
        clamped = " The score is cut to 1." if tally.overall < tally.uncapped else ""
        yield from _wrapped(f"No cap limits the score.{clamped}", width, 2)
    title = f"Score ({card.basis})" if card.basis else "Score"
    yield scale.row(Content.styled(title, "bold $text-accent"), tally.overall, colour="$accent")
    if tally.caps:
        legend = "The lowest cap wins. ▼ lowers the score  ▽ applies, but is higher"
        yield from _wrapped(legend, width)


def ranking(rubric: Rubric, card: Scorecard, width: int) -> Lines:
    if not (found := gains.gains(rubric, card)):
        yield Content("Every criterion passes.")
        return
    yield _row(Content.styled("The gain, if it is fixed", "dim"), _headings("alone", "last"), width)
    for gain in found:
        each = gain.criterion
        right = Content.assemble((f"{_signed(gain.now):>7}", "bold"), f"{_signed(gain.last):>8}")
        yield _row(mark(each.status) + f" {each.id:>2} {each.title}", right, width)
        yield from _wrapped(gain.note, width, 5)
    yield Content()
    yield from _wrapped("Alone: as things stand. Last: once all the others are fixed.", width)


def worth(rubric: Rubric, card: Scorecard, width: int) -> Lines:
    def figure(tally: ScoreBreakdown) -> Content:
        sign = "▼" if gains.binding_cap(tally) else " "
        return Content.assemble(f"{points(tally.overall):>8}", (sign, WARNING))

    status = {each.id: each.status for each in card.criteria}
    table = min(width, TABLE_WIDTH)
    yield _row(Content(), Content.styled("score without it", "dim"), table)
    yield _row(Content(), Content.styled("worth  judged  no judge", "dim"), table)
    rest = 1.0
    for each in gains.criterion_weights(rubric):
        criterion, rest = each.criterion, rest - each.share
        left = mark(status[criterion.id]) + f" {criterion.id:>2} {criterion.title}"
        right = Content.assemble(points(each.share), figure(each.lost), figure(each.lost_unjudged))
        yield _row(left, right, table)
    if rest >= NEGLIGIBLE:
        yield _row(Content("     In no criterion"), Content(f"{points(rest)}{'':18}"), table)
    yield Content()
    yield from _wrapped(
        "Worth: its share of a judged score. Then what otherwise perfect work scores if this one "
        "fails outright, with a judge and with none. ▼ a cap.",
        width,
    )


def caps(rubric: Rubric, card: Scorecard, width: int) -> Lines:
    tally = rubric.tally(card.scores)
    for cap in sorted(rubric.caps, key=lambda cap: cap.limit):
        in_force = cap in tally.caps
        sign = "·" if not in_force else "▼" if cap.limit < tally.uncapped else "▽"
        first, *rest = wrap(cap.reason, max(8, width - 7))
        limit = (f"{sign} {cap.limit:.2f} ", "bold $text-warning" if in_force else "dim")
        yield Content.assemble(limit, first)
        yield from (Content(" " * 7 + line) for line in rest)
    yield Content()
    yield from _wrapped("The lowest applies. ▼ lowers the score  ▽ is higher  · lifted", width)


def checks(rubric: Rubric, card: Scorecard, width: int) -> Lines:
    width = min(width, TABLE_WIDTH)
    numbers = {key: each.id for each in rubric.criteria for key in each.keys}

    def row(key: str, weight: float) -> Content:
        value = card.scores.get(key)
        sign = mark("unjudged" if value is None else _status(value))
        right = Content(f"{'–' if value is None else f'{value:.2f}':>7}{points(weight):>8}")
        return _row(sign + f" {numbers.get(key, ''):>2} {key}", right, width)

    def heading(title: str) -> Content:
        return _row(Content.styled(title, "bold"), _headings("value", "weight"), width)

    for group in rubric.groups:
        yield heading(group.title)
        yield from (row(key, share) for key, share in gains.shares(group).items())
    if questions := rubric.judge_questions:
        yield heading(f"The judge ({card.basis})" if card.basis else "The judge")
        yield from (row(key, 1 / len(questions)) for key in questions)


def by_key(card: Scorecard, width: int) -> Lines:
    """A task file's own scores. Its weights and caps are code, which can't be drawn."""
    if card.failure:
        yield from _wrapped(card.failure, width, style="$text-error")
    elif not card.keyed:
        yield from _wrapped("There are no scores: no grader has run on this task.", width)
    for status, key, value in card.keyed:
        left = (mark(status) if status else Content(" ")) + f" {' '.join(printable(key).split())}"
        yield _row(left, Content(printable(value)).truncate(width // 2, ellipsis=True), width)
    if card.keyed:
        yield Content()
        yield from _wrapped("Its weights and caps are in the task file's grade().", width)


def _signed(gain: float) -> str:
    return "0" if abs(gain) < NEGLIGIBLE else f"{'+' if gain > 0 else '-'}{points(abs(gain))}"


def _headings(first: str, second: str) -> Content:
    return Content.styled(f"{first:>7}{second:>8}", "dim")
