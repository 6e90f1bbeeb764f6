"""The user's platform folders."""

from pathlib import Path

import platformdirs

APP = "opsconsole"


def cache() -> Path:
    """What can be computed again, such as OCR text."""
    return platformdirs.user_cache_path(APP)


def tools() -> Path:
    """Programs that `doctor --fix` installs."""
    return platformdirs.user_data_path(APP)


def state() -> Path:
    """What belongs to this user on this machine: recent workspaces, consents, secrets."""
    return platformdirs.user_state_path(APP)


def settings_file() -> Path:
    return platformdirs.user_config_path(APP) / "settings.toml"
