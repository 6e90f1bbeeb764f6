"""Every benchmark that needs only the repository: python -m tests.benchmarks [NAME...]"""

import subprocess
import sys

NAMES = (
    "screen",
    "task_screen",
    "check",
    "flame",
    "profile",
    "plan",
    "audit",
    "hands_free",
    "advisor",
)
# These take the folders of public benchmarks, and are run as modules of their own.
NEED_FOLDERS = ("explained_keys", "named_damage", "task_scores")


def main(names):
    """One that fails does not stop the rest."""
    failed = []
    for name in names:
        print(f"== {name}", flush=True)
        if subprocess.run([sys.executable, "-m", f"tests.benchmarks.{name}"]).returncode:
            failed.append(name)
    return f"Failed: {', '.join(failed)}" if failed else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:] or NAMES))
