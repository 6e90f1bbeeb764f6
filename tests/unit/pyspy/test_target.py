import pytest

from recipes.pyspy.recording.target import Target


@pytest.mark.parametrize(
    "secret",
    ["db://me:{}@host", "--password {}", "--token {}", "TOKEN={}", "api_key='{} x'", "secret={}"],
)
def test_a_label_hides_secrets_and_nothing_else(secret):
    label = Target(f"python3 job.py {secret.format('hunter2')} --all").label
    assert "hunter2" not in label
    assert label.startswith("python3 job.py ") and label.endswith(" --all")
