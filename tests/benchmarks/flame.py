"""`flame` beside `json.load`: python -m tests.benchmarks.flame [SHAPE...]"""

import json
import os
import pty
import random
import subprocess
import sys
import termios

from tests.benchmarks.scratch import scratch

FLAME = [sys.executable, "-m", "console", "flame"]
PEER = [sys.executable, "-c", "import json, sys; json.load(open(sys.argv[1]))"]
SHAPES = ("typical", "distinct", "evented")
FRAMES = 2000


def write_profile(path, megabytes, shape):
    """`typical` draws on 5,000 stacks; in `distinct`, the worst case, hardly any repeats."""
    chance = random.Random(1)

    def stack():
        calls = [0]
        for _ in range(chance.randint(8, 40)):
            calls.append((calls[-1] * 7 + chance.choice((1, 1, 2, 3, 4))) % FRAMES)
        return calls

    known = [stack() for _ in range(5000)]
    frames = [{"name": f"fn{n // 2}", "file": f"m{n // 40}.py", "line": n} for n in range(FRAMES)]
    kind, key = ("evented", "events") if shape == "evented" else ("sampled", "samples")
    with path.open("w") as file:
        size = file.write(f'{{"shared":{json.dumps({"frames": frames})},"profiles":[')
        size += file.write(f'{{"type":"{kind}","name":"main","unit":"seconds","{key}":[')
        count = 0
        while size < megabytes * 1e6:
            calls = stack() if shape == "distinct" else chance.choice(known)
            text = str(calls).replace(" ", "")
            if shape == "evented":
                steps = [("O", n) for n in calls] + [("C", n) for n in reversed(calls)]
                text = ",".join(
                    f'{{"type":"{step}","frame":{n},"at":{count * 100 + at}}}'
                    for at, (step, n) in enumerate(steps)
                )
            size += file.write(f"{',' if count else ''}{text}") + 5 * (shape != "evented")
            count += 1
        weights = "" if shape == "evented" else f',"weights":[{",".join(["0.01"] * count)}]'
        file.write(f"]{weights}}}]}}")


def measure(command):
    """CPU seconds and peak megabytes."""
    child = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    assert status == 0, command
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def first_frame(path):
    """CPU seconds until the graph's boxes reach a terminal."""
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (45, 160))
    with subprocess.Popen([*FLAME, path], stdin=theirs, stdout=theirs, stderr=theirs) as child:
        os.close(theirs)
        seen = b""
        while "▏".encode() not in seen:
            seen = seen[-4:] + os.read(ours, 65536)
        child.kill()
        _, _, usage = os.wait4(child.pid, 0)
    os.close(ours)
    return usage.ru_utime + usage.ru_stime


def main(shapes):
    with scratch() as folder:
        path = folder / "profile.json"
        for shape in shapes:
            write_profile(path, 20, shape)
            rounds = [
                (measure([*PEER, path]), measure([*FLAME, path, "--json"]), first_frame(path))
                for _ in range(3)
            ]
            peer, ours, frame = map(min, zip(*rounds, strict=True))
            print(
                f"20 MB, {shape}: json.load {peer[0]:.2f} s, {peer[1]:.0f} MB; --json "
                f"{ours[0] / peer[0]:.2f}x the time, {ours[1] / peer[1]:.2f}x the memory "
                f"(targets 2); first frame {frame / peer[0]:.2f}x (target 3)"
            )
            if shape == "typical":
                write_profile(path, 200, shape)
                large = measure([*FLAME, path, "--json"])
                print(
                    f"200 MB, {shape}: {large[0]:.2f} s, {large[1]:.0f} MB; "
                    f"{large[0] / ours[0]:.1f}x the time and {large[1] / ours[1]:.1f}x the memory "
                    "of 20 MB (linear is 10)"
                )


if __name__ == "__main__":
    main(sys.argv[1:] or SHAPES)
