"""`profile` beside pyinstrument, on programs from PyPI: python -m tests.benchmarks.profile [ROUNDS]

A program's time under `profile` is from its first instruction to its exit, as bash times it. Under
pyinstrument it is the time that pyinstrument reports, without its own start and its rendering.
"""

import json
import subprocess
import sys
import sysconfig
import time
from collections import Counter
from pathlib import Path
from statistics import median

from tests.benchmarks.scratch import scratch

PACKAGES = ("pyinstrument==5.1.4", "pycodestyle==2.15.0", "pyflakes==4.1.0", "sqlparse==0.6.1")
PROFILE = [sys.executable, "-m", "console", "profile", "--json"]
STDLIB = Path(sysconfig.get_path("stdlib"))
QUERY = "select a.id, sum(n * {0}) from a join b on a.id = b.id where k in (1, {0}) group by 1;\n"
TIE_POINTS = 3


def programs(folder):
    """The arguments of each. They take a few seconds."""
    (queries := folder / "queries.sql").write_text("".join(map(QUERY.format, range(900))))
    modules = sorted(map(str, STDLIB.glob("*.py")))
    return {"pycodestyle": modules[:60], "pyflakes": modules, "sqlparse": ["-r", str(queries)]}


def timed(command):
    began = time.monotonic()
    done = subprocess.run(command, capture_output=True, text=True)
    return done, time.monotonic() - began


def under_bash(command, folder, profiler=()):
    """The result, the program's seconds, and those of the whole command."""
    script = 'TIMEFORMAT=%R; { time "$@" >/dev/null 2>&1; } 2>"$0"'
    done, whole = timed([*profiler, "bash", "-c", script, folder / "time", *command])
    return done, float((folder / "time").read_text().replace(",", ".")), whole


def ours(python, name, arguments, folder):
    profiler = [*PROFILE, "-o", folder / "profile.json", "--"]
    done, seconds, whole = under_bash([python, "-m", name, *arguments], folder, profiler)
    shares = Counter()
    for each in json.loads(done.stdout)["own_code"]:
        shares[label(each["name"], each["file"])] += each["percent"]
    return seconds, whole, shares


def pyinstrument(python, name, arguments, folder):
    """Its samples are charged as ours are: to the innermost named function of the program."""
    options = ["-r", "pyisession", "-o", folder / "session"]
    _, whole = timed([python, "-m", "pyinstrument", *options, "-m", name, *arguments])
    session, shares = json.loads((folder / "session").read_text()), Counter()
    for stack, seconds in session["frame_records"]:
        for function, file, *_ in ([*frame.split("\0"), ""] for frame in reversed(stack)):
            is_inline = function.startswith("<") and function != "<module>"
            if f"site-packages/{name}" in file and not is_inline:
                shares[label(function, file)] += 100 * seconds / session["duration"]
                break
    return session["duration"], whole, shares


def label(function, file):
    return f"{Path(file).stem}.{function.rpartition('.')[2]}"


def compare_tops(mine, theirs, seconds):
    """pyinstrument slows calls of Python and not C, so a function's seconds may agree alone."""
    tops = [{name for name, _ in shares.most_common(3)} for shares in (mine, theirs)]
    print(f"  {len(tops[0] & tops[1])} of the top three agree. Shares: ours, pyinstrument's")
    for name in sorted(tops[0] | tops[1], key=lambda name: -mine[name]):
        note = ""
        for top, shares, whose in zip(tops, (mine, theirs), ("our", "its"), strict=True):
            if name not in top:
                gap = shares.most_common(3)[-1][1] - shares[name]
                note = (
                    f"{gap:.1f} points under {whose} third{', a tie' if gap < TIE_POINTS else ''}"
                )
        both = zip((mine[name], theirs[name]), seconds, strict=True)
        amounts = " ".join(f"{share:5.1f}% ({share * whole / 100:.2f} s)" for share, whole in both)
        print(f"  {amounts}  {name}  {note}")


def mean_shares(runs):
    total = sum((shares for _, _, shares in runs), Counter())
    return Counter({name: share / len(runs) for name, share in total.items()})


def main(rounds):
    with scratch() as folder:
        subprocess.run([sys.executable, "-m", "venv", folder / "venv"], check=True)
        python = folder / "venv/bin/python"
        install = [python, "-m", "pip", "install", "-q", "--disable-pip-version-check"]
        subprocess.run([*install, *PACKAGES], check=True)
        for name, arguments in programs(folder).items():
            timed([python, "-m", "pyinstrument", "-m", name, "--help"])  # writes the bytecode
            alone, mine, theirs = [], [], []
            for _ in range(rounds):
                alone.append(under_bash([python, "-m", name, *arguments], folder)[1])
                mine.append(ours(python, name, arguments, folder))
                theirs.append(pyinstrument(python, name, arguments, folder))
            base = median(alone)
            seconds = [median(run[0] for run in runs) for runs in (mine, theirs)]
            slowed = [each / base - 1 for each in seconds]
            whole = [median(run[1] for run in runs) for runs in (mine, theirs)]
            print(
                f"{name}: {base:.2f} s alone; slowed {slowed[0]:+.1%} by us (target under 10%) and "
                f"{slowed[1]:+.1%} by pyinstrument; the whole commands take {whole[0]:.2f} s and "
                f"{whole[1]:.2f} s",
                flush=True,
            )
            compare_tops(mean_shares(mine), mean_shares(theirs), seconds)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 3)
