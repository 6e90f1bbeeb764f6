import shutil
from pathlib import Path

import pytest

TRANSIT = Path(__file__).with_name("transit")


@pytest.fixture
def transit(tmp_path):
    """A workspace with a schema and queries that are nothing like the sample's."""
    return shutil.copytree(TRANSIT, tmp_path / "bike share")
