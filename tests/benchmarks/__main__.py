"""Every speed target beside its peer: python -m tests.benchmarks [NAME...]"""

import subprocess
import sys

NAMES = ("screen", "task_screen", "check", "flame", "profile", "plan", "hands_free", "advisor")

for name in sys.argv[1:] or NAMES:
    print(f"== {name}", flush=True)
    subprocess.run([sys.executable, "-m", f"tests.benchmarks.{name}"], check=True)
