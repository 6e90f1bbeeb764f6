"""The grader's faults, as changes to play."""

from collections.abc import Sequence
from dataclasses import replace

from recipes.review.verify.runner import listed
from recipes.taskfile.audit.findings import MEANINGS, Finding, Kind
from recipes.taskfile.audit.variation import Variation
from recipes.taskfile.demo import edits
from recipes.taskfile.demo.edits import NUMBER
from recipes.taskfile.demo.sandbox import REPLY, TaskChange, TaskSandbox
from recipes.taskfile.grading.scores import numeric, shown

NOTABLE = 0.1
TITLES: dict[Kind, str] = {
    "free_points": "Points for nothing",
    "junk_passes": "Junk passes",
    "fragile": "Right work loses points",
    "unstated": "An unstated name",
    "unreachable": "Can't be earned",
    "editable_truth": "The answer can be edited",
    "crash": "The grader crashes",
    "unstable": "The score varies",
}


def scenario(finding: Finding) -> TaskChange:
    against: tuple[TaskChange, ...] | None = () if finding.variation.base == "solved" else None
    if contrast := finding.contrast:
        against = (TaskChange("", "", (lambda _: contrast,)),)
    title = TITLES[finding.kind]
    if finding.key and finding.kind not in ("free_points", "crash"):
        title += f": {finding.key}"
    place = f" (line {finding.line})" if finding.line else ""
    text = f"{finding.problem or MEANINGS[finding.kind]}{place}"
    return TaskChange(
        title, text, (lambda _: finding.variation,), against, finding.key, finding.line
    )


def faults(findings: Sequence[Finding]) -> list[TaskChange]:
    """Junk that passes several keys is one fault. One of each kind is first, to show the range."""
    groups: list[list[Finding]] = []
    for finding in findings:
        if group := next((each for each in groups if _is_same_junk(each[0], finding)), None):
            group.append(finding)
        else:
            groups.append([finding])
    firsts = {group[0].kind: group for group in reversed(groups)}
    groups.sort(key=lambda group: firsts[group[0].kind] is not group)
    return [_shared_junk(group) if group[1:] else scenario(group[0]) for group in groups]


def _is_same_junk(one: Finding, other: Finding) -> bool:
    return bool(one.action) and (one.action, one.variation) == (other.action, other.variation)


def _shared_junk(group: Sequence[Finding]) -> TaskChange:
    first = group[0]
    score = "" if first.score is None else f"scores {shown(float(first.score))} in all. It "
    keys = ", ".join(f"{each.key} (line {each.line})" for each in group)
    title = f"{TITLES[first.kind]}: {len(group)} keys"
    return replace(scenario(first), title=title, text=f"{first.action} {score}passes {keys}.")


def weak_spots(sandbox: TaskSandbox) -> list[TaskChange]:
    """Bad work that was seen to score well. Whether that is a fault is for the reader to say."""
    found = [_pasted_prompt(sandbox)]
    found += [_wrong_numbers(sandbox, name) for name in edits.graded_parts(sandbox)]
    return [each for each in found if each]


def _pasted_prompt(sandbox: TaskSandbox) -> TaskChange | None:
    names, prompt = edits.wanted_files(sandbox), sandbox.task.all_prompts
    empty = Variation(written=dict.fromkeys(names, b""), reply="Done.")
    pasted = Variation(written=dict.fromkeys(names, prompt.encode()), reply=prompt)
    before, card = sandbox.card(empty), sandbox.card(pasted)
    score, old = card.automated_score or 0, numeric(before.scores)
    keys = [k for k, value in numeric(card.scores).items() if value == 1 > old.get(k, 0)]
    if not keys or not before.was_graded or score < (before.automated_score or 0) + NOTABLE:
        return None
    places = [*names, REPLY] if card.analysis.reads_reply else names
    text = f"The prompt itself, pasted into {' and '.join(places)}, scores {shown(float(score))}."
    text += f" It passes {listed(keys)}."
    return TaskChange("The prompt as the answer", text, (lambda _: pasted,), None, keys[0])


def _wrong_numbers(sandbox: TaskSandbox, name: str) -> TaskChange | None:
    if not NUMBER.search(edits.text_of(sandbox, sandbox.start, name) or ""):
        return None
    edit, right = (
        edits.rewriting(sandbox, name, edits.with_wrong_numbers),
        sandbox.card(sandbox.start),
    )
    score = right.automated_score
    is_read = any(name == each.path for each in right.analysis.looked_for)
    if not score or not is_read or sandbox.card(edit(sandbox.start)).automated_score != score:
        return None
    text = f"With every number in {name} changed, the score stays at {shown(float(score))}."
    return TaskChange(f"Numbers are not checked: {name}", text, (edit,))
