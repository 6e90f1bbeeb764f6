"""The checks of `verify`: the profile is real, and the report and the screenshot agree with it."""

import hashlib
import re
import shutil
from collections.abc import Iterator
from difflib import get_close_matches
from itertools import pairwise
from pathlib import PureWindowsPath
from typing import Any

import assets
from recipes.core.grading.results import SIZE_LIMIT, NotReady
from recipes.core.workspace.artifacts import Artifacts, digest
from recipes.pyspy.deliverables import EXPECTED, PROFILE, PROGRAM, REPORT, SCREENSHOT, TOLERANCE
from recipes.pyspy.verify import prose
from recipes.review.verify.evidence import Evidence
from recipes.review.verify.findings import Flaw
from recipes.review.verify.runner import Verifier, listed
from recipes.review.verify.screenshots import screenshot_flaws
from recipes.tools.capture import images
from recipes.tools.capture.ocr import Ocr

Reading = list[tuple[str, float]]
"""Names with their self percent, hottest first."""
TIE = 0.3  # points: too close for anyone to see
MAX_CLAIMS = 50
HOTSPOTS_LINE = re.compile(r"(?i)top_hotspots[*`_\s]{0,9}[:=：][*`\s]*+(.{1,4000})")
CLAIM = re.compile(
    r"([^\s,;=:，]{1,300})(?: \([^()]{1,200}\))?\s*[=:]\s*[~≈]?(\d{1,9}(?:[.,]\d+)?)"
)
MIN_LABELLED_PERCENT = 8  # a narrower box has no room for a name
MIN_SIMILARITY = 0.8
MAX_PIXELS = 12_000_000
MAX_WORDS = 5000


def _examined(evidence: Evidence) -> dict[str, Any]:
    path = evidence.results.path(PROFILE)
    # A small file is read now, since the demo rewrites it before the background work starts.
    data = evidence.data(PROFILE) if evidence.results.size(PROFILE) <= SIZE_LIMIT else None
    if not (content := hashlib.sha256(data).hexdigest() if data else digest(path)):
        return {}

    def examine() -> dict[str, Any]:
        from recipes.pyspy.verify.plausibility import examine

        facts = examine(path, data)
        if not data and digest(path) != content:
            raise NotReady  # it was written again meanwhile
        return facts

    return evidence.kept(content, examine)


def readings(evidence: Evidence) -> list[Reading]:
    """The valid rankings. The first merges all threads, and all lines of a function."""
    return list(_examined(evidence).get("readings", ()))


def real_profile(evidence: Evidence) -> Iterator[Flaw]:
    yield from (Flaw(PROFILE, fault) for fault in _examined(evidence).get("faults", ()))


def same_program(evidence: Evidence) -> Iterator[Flaw]:
    source = evidence.input(PROGRAM)
    places = [(name, file) for name, file in _examined(evidence).get("places", ()) if file]
    if not source or not places:
        return
    own = [name for name, file in places if PureWindowsPath(file).name == PROGRAM]
    words = set(re.findall(r"\w+", source))
    names = (name.rpartition(".")[2] for name in own)
    if unknown := [name for name in names if name.isidentifier() and name not in words]:
        problem = f"It has samples of {listed(unknown)} in {PROGRAM}, which has no such name."
        yield Flaw(PROFILE, problem)
    # The console can be told to record another program, so a file that it recorded is accepted.
    elif not own and Artifacts(evidence.workspace).origins().get(PROFILE) != "recorded":
        files = listed(PureWindowsPath(file).name for _, file in places)
        yield Flaw(PROFILE, f"It is not of {PROGRAM}: its samples are in {files}.")


def claims(evidence: Evidence) -> Reading:
    """As a person reads the line. The checklist says where the grader reads it otherwise."""
    line = HOTSPOTS_LINE.search((evidence.text(REPORT) or "").replace("\\_", "_"))
    pairs = CLAIM.findall(re.sub("[*`]", "", line[1]) if line else "")[:MAX_CLAIMS]
    return [(name, float(figure.replace(",", "."))) for name, figure in pairs]


def plain(name: str) -> str:
    """All that the grader keeps of `Class.method` or `<listcomp>`."""
    words = re.findall(r"\w+", name)
    return words[-1].lower() if words else name


def true_hotspots(evidence: Evidence) -> Iterator[Flaw]:
    if not (evidence.text(REPORT) or "").strip() or not (rankings := readings(evidence)):
        return
    if len(claimed := claims(evidence)) < min(3, *map(len, rankings)):
        yield Flaw(REPORT, f"It gives {len(claimed)} of 3 hotspots on a top_hotspots line.")
    if claimed:
        faults = [list(_claim_faults(claimed, reading)) for reading in rankings]
        if all(faults):
            yield from (Flaw(REPORT, fault) for fault in faults[0])


def _claim_faults(claimed: Reading, reading: Reading) -> Iterator[str]:
    others = list(reading)
    found: Reading = []
    for name, percent in claimed:
        same_name = [each for each in others if plain(each[0]) == plain(name)]
        if not same_name:
            twice = any(plain(name) == plain(earlier) for earlier, _ in found)
            yield f"It names {name} {'twice' if twice else 'but the profile has no such function'}."
            continue
        others.remove(function := min(same_name, key=lambda each: abs(each[1] - percent)))
        found.append((name, share := function[1]))
        if abs(share - percent) > TOLERANCE:
            yield (
                f"It gives {name} {percent:g}%, more than {TOLERANCE} points from the "
                f"profile's {share:.1f}% of self time."
            )
    if len(found) < len(claimed):
        return
    # The missing function is not named: the operator must find it in the graph.
    name, least = min(found, key=lambda each: each[1])
    if others and others[0][1] > least + TIE:
        yield f"It lists {name} ({least:.1f}%), but leaves out a function with more self time."
    for (ahead, first), (behind, second) in pairwise(found):
        if second > first + TIE:
            yield f"It ranks {ahead} above {behind}, but the profile has them the other way round."
            break


def true_explanation(evidence: Evidence) -> Iterator[Flaw]:
    if not (rankings := readings(evidence)) or not rankings[0]:
        return
    shares: dict[str, list[float]] = {}
    for reading in (*rankings, _examined(evidence)["totals"]):
        for name, percent in reading:
            shares.setdefault(plain(name), []).append(percent)
    text = HOTSPOTS_LINE.sub("", (evidence.text(REPORT) or "").replace("\\_", "_")).strip()
    top = [percent for _, percent in rankings[0][:3]]
    for fault in prose.faults(text, shares, top, evidence.input(PROGRAM)):
        yield Flaw(REPORT, fault)


def true_answers(evidence: Evidence) -> Iterator[Flaw]:
    """The grader believes gt/. No finding quotes it, since the operator sees them all."""
    if not (expected := evidence.input(EXPECTED).lower().split()):
        return
    if evidence.input(PROGRAM).split() == assets.text(f"samples/pyspy/{PROGRAM}").split():
        if expected != assets.text(f"samples/pyspy/{EXPECTED}").lower().split():
            yield Flaw(EXPECTED, f"It was changed: it is not the one that comes with {PROGRAM}.")
        return
    rankings = readings(evidence)
    if rankings and not any(_supports(reading, expected[:3]) for reading in rankings):
        problem = "The grader goes by its names and their order, but the profile has others."
        yield Flaw(EXPECTED, problem)


def _supports(reading: Reading, names: list[str]) -> bool:
    """Each has nearly the self time of the function that holds its place."""
    shares = {plain(name): percent for name, percent in reversed(reading)}
    places = zip(names, reading, strict=False)
    return all(shares.get(plain(name), 0) >= percent - TOLERANCE for name, (_, percent) in places)


def real_screenshot(evidence: Evidence) -> Iterator[Flaw]:
    return screenshot_flaws(evidence, [SCREENSHOT], full=False)


def names_shown(evidence: Evidence) -> Iterator[Flaw]:
    data = evidence.data(SCREENSHOT)
    rankings = readings(evidence)
    known = {plain(name) for name, _ in rankings[0]} if rankings else set()
    # A name that the profile lacks is the report's fault, and has its finding there.
    named = [each for each in claims(evidence)[:3] if not known or plain(each[0]) in known]
    hot = named or (rankings[0][:3] if rankings else [])
    wanted = [plain(name) for name, percent in hot if percent >= MIN_LABELLED_PERCENT]
    wanted = [name for name in wanted if name.isascii() and len(name) > 2]
    if not data or not wanted or any(real_screenshot(evidence)):
        return
    if not shutil.which("tesseract"):
        evidence.unchecked.append(
            f"The names in {SCREENSHOT} were not read: that needs tesseract. "
            "Run `opsconsole doctor`."
        )
        return
    for enlarged in (False, True):
        text = _words(evidence, data, enlarged)
        if not (wanted := [name for name in wanted if not _shows(text, name)]):
            return
    yield Flaw(SCREENSHOT, f"It does not show {listed(wanted)}. Capture the hot functions' boxes.")


def _words(evidence: Evidence, data: bytes, enlarged: bool) -> str:
    about = [evidence.digest(SCREENSHOT), enlarged]
    return evidence.kept(about, lambda: Ocr().read(_black_on_white(data, enlarged)))


def _black_on_white(data: bytes, enlarged: bool) -> bytes:
    """Black on white: tesseract takes a row of coloured boxes for a drawing, and skips it."""
    from PIL import Image, ImageChops, ImageOps, ImageStat

    image = images.pixels(data)
    dark = ImageStat.Stat(image.convert("L")).median[0] < 128
    red, green, blue = (ImageOps.invert(image) if dark else image).split()
    grey = ImageChops.lighter(ImageChops.lighter(red, green), blue)  # colours fade, and greys stay
    if enlarged:
        scale = min(3.0, (MAX_PIXELS / grey.width / grey.height) ** 0.5)
        size = (round(grey.width * scale) or 1, round(grey.height * scale) or 1)
        grey = grey.resize(size, Image.Resampling.LANCZOS)
    black, white = (90, 160) if enlarged else (60, 140)
    shades = [max(0, min(255, (shade - black) * 255 // (white - black))) for shade in range(256)]
    return images.as_png(grey.point(shades).convert("RGB"))


def _shows(text: str, name: str) -> bool:
    """OCR drops underscores and mistakes a letter, and a viewer cuts a long name in the middle."""
    wanted = name.replace("_", "")
    if wanted in re.sub(r"[\W_]", "", text.lower()):
        return True
    words = re.findall(r"[a-z0-9]+", text.lower().replace("_", ""))[:MAX_WORDS]
    runs = {"".join(words[n : n + length]) for n in range(len(words)) for length in (1, 2, 3)}
    # The start and the end of the name, with the middle cut out.
    cuts = ((run[:n], run[n:]) for run in runs for n in range(3, len(run) - 2))
    return bool(get_close_matches(wanted, runs, 1, MIN_SIMILARITY)) or any(
        wanted.startswith(start) and wanted.endswith(end) for start, end in cuts
    )


CHECKS = (
    real_profile,
    same_program,
    true_hotspots,
    true_explanation,
    true_answers,
    real_screenshot,
    names_shown,
)
VERIFIER = Verifier(CHECKS, (PROFILE, SCREENSHOT, REPORT))
