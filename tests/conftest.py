import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from recipes.core.processes import Processes

ROOT = Path(__file__).parent.parent
SHARED = ROOT.parent / "shared"
needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="the shared material is absent")

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=[*HealthCheck]
)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def own_folders(tmp_path_factory):
    """Keep the user's settings, state and desktop out of the tests. Installed tools are shared."""
    for name in ("XDG_CONFIG_HOME", "XDG_STATE_HOME", "XDG_CACHE_HOME"):
        os.environ[name] = str(tmp_path_factory.mktemp(name.lower()))
    for name in ("DISPLAY", "WAYLAND_DISPLAY", "NO_COLOR", "OPENROUTER_BASE_URL"):
        os.environ.pop(name, None)


@pytest.fixture
def processes(tmp_path):
    started = Processes(tmp_path / "processes.json")
    yield started
    started.stop_all()
