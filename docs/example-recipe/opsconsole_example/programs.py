"""The outside programs that `doctor` checks for this recipe."""

from recipes.api import Dependency, on_path

AWK = Dependency(
    "awk",
    "averages the access log",
    find=lambda: on_path("awk"),
    packages={"apt": "gawk", "dnf": "gawk", "brew": "gawk"},
    read_version=lambda program: program.resolve().name,  # not every awk has --version
)
PROGRAMS = (AWK,)
