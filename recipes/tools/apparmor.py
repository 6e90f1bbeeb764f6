"""Ubuntu's rule, since 23.10, that only a program with an AppArmor profile gets user namespaces."""

import os
import re
from collections.abc import Mapping
from pathlib import Path

RESTRICTION = Path("/proc/sys/kernel/apparmor_restrict_unprivileged_userns")
FILE = "/etc/apparmor.d/opsconsole"
ALLOW = f"opsconsole doctor --apparmor | sudo tee {FILE} && sudo apparmor_parser -r {FILE}"


def restricts_namespaces() -> bool:
    try:
        return os.geteuid() != 0 and RESTRICTION.read_text().strip() == "1"
    except OSError:
        return False


def profiles(programs: Mapping[str, Path]) -> str:
    """Profiles that let these programs, by name, make user namespaces, and change nothing else."""
    blocks = [
        f'profile opsconsole-{name} "{_literal(path)}" flags=(unconfined) {{\n  userns,\n}}\n'
        for name, path in programs.items()
    ]
    return "\n".join(["abi <abi/4.0>,\n", *blocks])


def _literal(program: Path) -> str:
    """AppArmor matches the real path, and reads it as a pattern."""
    return re.sub(r'[\\"*?\[\]{}^@,]', r"\\\g<0>", str(program.resolve()))
