"""The panes of an exercise. A narrow screen shows three of them as tabs."""

from difflib import unified_diff

from textual import events
from textual.app import ComposeResult
from textual.containers import Container, Vertical, VerticalScroll
from textual.content import Content
from textual.highlight import highlight
from textual.widget import Widget
from textual.widgets import TextArea

from console.tui.screens.practice.evidence import evidence_view
from console.tui.screens.practice.feedback import Feedback
from recipes.core.system.keys import key_name
from recipes.review.practice.model import Exercise, Practice
from widgets.common.code_editor import CodeEditor
from widgets.common.tab_line import TabLine
from widgets.common.text_block import TextBlock

EVIDENCE, BACKGROUND, FEEDBACK = range(3)


class ExerciseView(Vertical):
    SCOPED_CSS = False  # the rules depend on the screen's classes
    DEFAULT_CSS = """
    ExerciseView {
        & #task, & #answer { border: round $foreground 30%; border-title-color: $text; }
        & #task { height: auto; max-height: 50%; padding: 0 1; scrollbar-size: 1 1; }
        & #code { padding-left: 2; }
        & #answer {
            height: auto; min-height: 4; max-height: 40%; padding: 0 1; scrollbar-size: 1 1;
            background: transparent; border-subtitle-color: $text-accent;
            &:focus { border: round $primary; }
        }
        & #work, & #panes, & .pane { height: 1fr; }
        &.-edits-code #code { display: none; }
        &.-edits-code #answer { height: 3fr; max-height: 100%; padding: 0; }
        &.-edits-code #panes { height: 2fr; }
        & #background { padding: 0 1; scrollbar-size: 1 1; }
    }
    .-narrow ExerciseView {
        & .pane { display: none; }
        & .pane.-current { display: block; }
        &.-edits-code #panes:focus-within { height: 8fr; }
    }
    .-wide ExerciseView {
        & TabLine { display: none; }
        & #answer { min-height: 5; }
        & #panes { layout: grid; grid-size: 2; grid-rows: 6fr 5fr; grid-columns: 1fr 1fr; }
        & #evidence { column-span: 2; }
        & .pane {
            border: round $foreground 30%; border-title-color: $text;
            border-subtitle-color: $text-accent;
        }
        & .pane:focus-within { border: round $primary; }
        &.-edits-code #work { layout: horizontal; }
        &.-edits-code #answer { width: 6fr; height: 1fr; }
        &.-edits-code #panes {
            width: 5fr; height: 1fr; grid-size: 1; grid-rows: 3fr 3fr 4fr; grid-columns: 1fr;
        }
        &.-edits-code #evidence { column-span: 1; }
    }
    """

    def __init__(self, practice: Practice) -> None:
        super().__init__(classes="-edits-code" if practice.edits_code else "")
        self._practice = practice
        self.evidence = evidence_view(practice.evidence)
        self.feedback = Feedback()
        self.editor = CodeEditor(id="answer") if practice.edits_code else TextArea(id="answer")
        self.editor.placeholder = practice.instructions
        self._background = TextBlock()
        self._panes: list[Widget] = [
            self.evidence,
            VerticalScroll(self._background, id="background"),
            self.feedback,
        ]
        self._current = EVIDENCE
        self._before: object = None
        self.after: object = None
        """The measurement of the latest fix that ran."""
        self._shows_after = False

    def compose(self) -> ComposeResult:
        with VerticalScroll(id="task") as task:
            task.border_title = "Make this faster"
            for id in ("story", "code", "target"):
                yield TextBlock(id=id)
        yield TabLine()
        self.editor.border_title = "Your fix"
        self.editor.cursor_blink = False
        with Container(id="work"):
            yield Container(*(pane.add_class("pane") for pane in self._panes), id="panes")
            yield self.editor

    def show(self, exercise: Exercise, welcome: str) -> None:
        self.query_one("#story", TextBlock).update(exercise.story)
        self.query_one("#code", TextBlock).update(self.highlighted(exercise.code))
        target = Content.assemble(("Target: ", "bold $text-accent"), exercise.target)
        self.query_one("#target", TextBlock).update(target)
        self._background.update(exercise.background)
        self.feedback.start(welcome)
        self.editor.load_text(exercise.starter)
        self.editor.scroll_home(animate=False)
        self._before = exercise.evidence
        self.show_measurement(None)
        self.show_pane(EVIDENCE)
        self.editor.focus()

    def highlighted(self, code: str) -> Content:
        return highlight(code, language=self._practice.language)

    def solution(self, exercise: Exercise) -> Content:
        """For a whole program, only what it changes."""
        if not self._practice.edits_code:
            return self.highlighted(exercise.solution)
        lines = unified_diff(exercise.code.splitlines(), exercise.solution.splitlines(), n=1)
        colours = {"-": "$text-error", "+": "$text-success"}
        return Content("\n").join(
            Content.styled("…" if line[0] == "@" else line, colours.get(line[0], "$text-muted"))
            for line in list(lines)[3:]
        )

    def show_measurement(self, after: object) -> None:
        self.after = after
        self._draw_evidence(shows_after=after is not None)

    def flip(self) -> None:
        self._draw_evidence(shows_after=not self._shows_after)
        self.show_pane(EVIDENCE)

    def show_pane(self, index: int) -> None:
        """The cursor stays in the editor, or else moves with the tabs."""
        self._current = index
        for position, pane in enumerate(self._panes):
            pane.set_class(position == index, "-current")
        self._label_panes()
        if self.screen.focused is not self.editor:
            self._focus_pane()

    def cycle(self) -> None:
        """From the editor to the current pane, through those after it, and back."""
        if self.editor.has_focus:
            self._focus_pane()
        elif self._current < FEEDBACK:
            self.show_pane(self._current + 1)
        else:
            self.screen.set_focus(self.editor)
            self.show_pane(EVIDENCE)

    def on_key(self, event: events.Key) -> None:
        """In a program, `tab` indents, so another key has to leave the editor."""
        if event.key == "escape" and self._practice.edits_code and self.editor.has_focus:
            self._focus_pane()

    def on_tab_line_chosen(self, event: TabLine.Chosen) -> None:
        if event.index < len(self._panes):
            self.show_pane(event.index)
        else:
            self.flip()

    def on_descendant_focus(self, event: events.DescendantFocus) -> None:
        for index, pane in enumerate(self._panes):
            if pane in event.widget.ancestors_with_self:
                self._current = index

    def _focus_pane(self) -> None:
        inside = self._panes[self._current].walk_children(Widget, with_self=True)
        self.screen.set_focus(next((each for each in inside if each.can_focus), self.editor))

    def _draw_evidence(self, *, shows_after: bool) -> None:
        self._shows_after = shows_after
        self.evidence.show(self.after if shows_after else self._before)
        self._label_panes()

    def _label_panes(self) -> None:
        evidence = self.evidence.TITLE
        if self.after is not None:
            evidence += " with your fix" if self._shows_after else " without your fix"
        titles = (evidence, self._practice.background_title, "Feedback")
        keys = (
            key_name("practice.evidence"),
            key_name("practice.background"),
            key_name("practice.feedback"),
        )
        labels = []
        for pane, title, key in zip(self._panes, titles, keys, strict=True):
            pane.border_title = title
            labels.append(Content.assemble((key, "$text-accent"), f" {title}"))
        flip = "" if self.after is None else f"{key_name('practice.flip')} before/after"
        self.evidence.border_subtitle = flip
        if flip:
            labels.append(Content.styled(flip, "$text-muted"))
        self.query_one(TabLine).show(labels, self._current)
