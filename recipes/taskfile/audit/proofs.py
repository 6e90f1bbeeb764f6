"""Turning the search's leads into findings, by ordinary runs of the grader as written."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from recipes.taskfile.audit.claims import Level, claims_of
from recipes.taskfile.audit.findings import Finding
from recipes.taskfile.audit.junk import SORTS, breaks_claim
from recipes.taskfile.audit.runs import Runs
from recipes.taskfile.audit.variation import Variation
from recipes.taskfile.grading.scores import OVERALL, automated_score, numeric, shown
from recipes.taskfile.reading.reader import Task
from recipes.taskfile.runner.result import Graded

Lead = Mapping[str, Any]
MAX_CRASHES = 3
REPEATS = 100
HASH_SEEDS = 16


def score_of(result: Graded) -> float | None:
    score = math.nan if result.failure else automated_score(result.scores)
    return score if math.isfinite(score) else None


def key_score(result: Graded, key: str) -> float:
    score = numeric(result.scores).get(key, 0.0)
    return score if math.isfinite(score) else 0.0


class Proofs:
    def __init__(self, task: Task, runs: Runs, start: Variation, report: Mapping[str, Any]) -> None:
        self._task, self._runs, self._start = task, runs, replace(start, reply="")
        self._report = report

    def findings(self) -> Iterator[Finding]:
        report = self._report
        outside, unstable = set(report["outside"]), set(report["unstable"])
        leads = [
            lead
            for lead in report["leads"]
            if lead["kind"] == "crash"
            or (
                lead["key"] not in outside
                and (lead["kind"] == "unstable" or lead["key"] not in unstable)
            )
        ]
        yield from self._junk([each for each in leads if each["kind"] == "junk_passes"])
        crashes = [each for each in leads if each["kind"] == "crash"]
        yield from filter(None, map(self._crash, crashes[:MAX_CRASHES]))
        for lead in leads:
            if lead["kind"] == "unstable":
                finding = self._unstable(lead)
            elif lead["kind"] in ("fragile", "unstated", "editable_truth", "unreachable"):
                finding = self._by_scores(lead)
            else:
                continue
            if finding:
                yield finding

    def _variation(self, work: Mapping[str, bytes | None]) -> Variation:
        files = {name: data for name, data in work.items() if name and data is not None}
        variation = self._start.writing(files)
        for name, data in work.items():
            if name and data is None:
                variation = variation.removing(name)
        return replace(
            variation, reply=(work.get("") or b"").decode("utf-8-sig", "replace").strip()
        )

    def _confirmed(self, lead: Lead, part: str = "work") -> Graded | None:
        """The ordinary run, if it gives the key what the search saw."""
        result = self._runs.grade(self._variation(lead[part]))
        seen = lead["score" if part == "work" else "contrast_score"]
        is_unfit = result.failure and (
            result.failure.missing_module or not result.failure.exception
        )
        return result if key_score(result, lead["key"]) == seen and not is_unfit else None

    def _finding(self, lead: Lead, problem: str, result: Graded) -> Finding:
        contrast = self._variation(lead["contrast"]) if "contrast" in lead else None
        variation = self._variation(lead["work"])
        return Finding(
            lead["kind"], lead["key"], lead["line"], problem, score_of(result), variation, contrast
        )

    def _junk(self, leads: list[Lead]) -> Iterator[Finding]:
        claims = claims_of(self._task, list(self._report["lines"])) if leads else {}
        correct = [key for key, claim in claims.items() if claim.level is Level.CORRECT]
        proving: dict[str, list[Lead]] = {}
        for lead in sorted(leads, key=lambda each: SORTS.index(each["sort"])):
            # A field that several keys depend on may be only a condition for grading at all.
            others = (claims[key] for key in correct if key != lead["key"])
            field, beside = lead.get("field", ""), lead.get("beside", ())
            is_sole = not any(claim.names(field, beside) for claim in others)
            facts = {**lead, "is_sole": is_sole, "is_only_key": correct == [lead["key"]]}
            if breaks_claim(facts, claims[lead["key"]], self._task.all_prompts):
                proving.setdefault(lead["key"], []).append(lead)
        for key in [key for key in claims if key in proving]:
            findings = (self._junk_finding(lead, proving[key]) for lead in proving[key][:3])
            if finding := next(filter(None, findings), None):
                yield finding

    def _junk_finding(self, lead: Lead, others: list[Lead]) -> Finding | None:
        if not (result := self._confirmed(lead)):
            return None
        action = lead["action"]
        problem = f"{action} {_scores(result, lead['key'])}"
        null = next((each for each in others if each["sort"] == "null"), lead)
        if null is not lead and self._confirmed(null):
            problem += f"; {null['action'][0].lower()}{null['action'][1:]} keeps the key too"
            action = ""
        return replace(self._finding(lead, f"{problem}.", result), contrast=None, action=action)

    def _crash(self, lead: Lead) -> Finding | None:
        result = self._runs.grade(self._variation(lead["work"]))
        failure = result.failure
        if not failure or not failure.exception or failure.missing_module or result.judge_missing:
            return None
        message = " ".join(failure.message.split())[:100]
        raised = f"{failure.exception} ({message})" if message else failure.exception
        problem = f"{lead['action']} makes the grader raise {raised}, so there is no score."
        return self._finding({**lead, "line": failure.line or lead["line"]}, problem, result)

    def _by_scores(self, lead: Lead) -> Finding | None:
        key, kind = lead["key"], lead["kind"]
        if not (result := self._confirmed(lead)):
            return None
        if kind == "unreachable":
            work = (
                "the right work" if self._start.base == "solved" else "the best work that was tried"
            )
            limit = f"more than {shown(float(lead['most']))} on {key}" if lead["most"] else key
            reason = lead["reason"] or "no line of the grader gives it more"
            problem = f"No work can earn {limit}, because {reason}; {work} {_scores(result, key)}."
            return self._finding(lead, problem, result)
        if not (contrast := self._confirmed(lead, "contrast")):
            return None
        problem = f"{lead['action']} {_scores(result, key, contrast)}."
        if kind == "unstated":
            problem = (
                f'The prompt never names the {lead["what"]} "{lead["name"]}", nor does an input: '
                f"{problem[0].lower()}{problem[1:]}"
            )
        return self._finding(lead, problem, result)

    def _unstable(self, lead: Lead) -> Finding | None:
        key, cause = lead["key"], lead["cause"]
        if cause == "leftovers":
            first, second = self._confirmed(lead, "contrast"), self._confirmed(lead)
            if not (first and second):
                return None
            problem = f"Grading the same folder a second time {_scores(second, key, first)}"
            return self._finding(lead, f"{problem}, as the grader changes its files.", second)
        variation = self._variation(lead["work"])
        first = self._runs.grade(variation)
        if cause == "clock":
            problem = (
                f"The same work scores {shown(lead['contrast_score'])} on {key} now, and "
                f"{shown(lead['score'])} with the grader's clock {_span(lead['ahead'])} ahead."
            )
            return replace(self._finding(lead, problem, first), contrast=None)
        for turn in range(1, HASH_SEEDS if cause == "order" else REPEATS):
            other = replace(variation, hash_seed=turn if cause == "order" else 0)
            second = self._runs.grade(other, again=True)
            if (scores := (key_score(first, key), key_score(second, key)))[0] != scores[1]:
                one, two = (f"{each:.6g}" for each in scores)
                when = f"with PYTHONHASHSEED={turn}" if cause == "order" else "in another"
                problem = f"The same work scores {one} on {key} in one run, and {two} {when}."
                return Finding(
                    "unstable", key, lead["line"], problem, score_of(second), other, variation
                )
        return None


def _scores(result: Graded, key: str, contrast: Graded | None = None) -> str:
    instead = f" in place of {shown(key_score(contrast, key))}" if contrast else ""
    if result.failure:
        return f"makes the grader raise {result.failure.exception}, so {key} has no score"
    whole = score_of(result)
    in_all = f", and {shown(whole)} in all" if whole is not None and key != OVERALL else ""
    return f"scores {shown(key_score(result, key))} on {key}{instead}{in_all}"


def _span(seconds: float) -> str:
    return f"{seconds:g} s" if seconds < 3600 else f"{seconds / 3600:g} h"
