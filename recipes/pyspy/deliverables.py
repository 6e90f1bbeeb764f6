"""The task's file names, and what the grader asks of each."""

PROGRAM = "victim.py"
SCRIPT = "run.sh"
EXPECTED = "gt/expected_hot.txt"

PROFILE = "profile.json"
SCREENSHOT = "flame.png"
REPORT = "report.md"

PROFILE_BYTES = 8 * 1024
SCREENSHOT_BYTES = 30 * 1024
EXPLANATION_LENGTH = 80
PERCENT_RANGE = (20, 35)
TOLERANCE = 5
