"""Reading lines of `PATH MILLISECONDS`."""

import re
from collections import defaultdict
from statistics import mean


def mean_times(text: str) -> dict[str, float]:
    times = defaultdict(list)
    for path, ms in re.findall(r"^(\S+) +(\d+(?:\.\d+)?)\s*$", text, re.M):
        times[path].append(float(ms))
    return {path: mean(values) for path, values in times.items()}
