"""`check` beside the task's own grader: python -m tests.benchmarks.check"""

import subprocess
import sys
import time
from statistics import median

from recipes.postgres import deliverables as task
from tests.benchmarks.scratch import finished_run, forget, scratch
from tests.support import reference
from tests.support.running import OPSCONSOLE


def seconds(*command):
    start = time.perf_counter()
    subprocess.run(command, check=True, capture_output=True)
    return time.perf_counter() - start


def main():
    with scratch() as folder:
        root = finished_run(folder / "work")
        check = (OPSCONSOLE, "check", "postgres", "-w", root, "--json")
        seconds(*check)
        cold, warm, grader = [], [], []
        for _ in range(3):
            forget()
            cold.append(seconds(*check))
            for _ in range(3):
                with (root / "results" / task.REPORT).open("a") as report:
                    report.write("\nOne more line.\n")
                warm.append(seconds(*check))
            if reference.TOOL.exists():
                task_file = reference.TASKS["postgres"]
                grader.append(seconds(sys.executable, reference.TOOL, task_file, root))
    print(f"The grader: {median(grader):.1f} s" if grader else "The task's grader is not here.")
    for name, times, target in (("nothing cached", cold, 1.5), ("after a text edit", warm, 25)):
        ratio = f", {median(grader) / median(times):.1f}x faster" if grader else ""
        print(f"check, {name}: {median(times):.2f} s{ratio} (target {target})")


if __name__ == "__main__":
    main()
