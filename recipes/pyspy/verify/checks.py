"""The checks that `verify` runs, and the files that it expects."""

from recipes.pyspy import deliverables as task
from recipes.pyspy.verify import profile, report, screenshot
from recipes.review.verify.runner import Verifier

CHECKS = (profile.real, profile.of_the_program, report.hotspots, screenshot.real, screenshot.names)
FILES = (task.PROFILE, task.PICTURE, task.REPORT)
VERIFIER = Verifier(CHECKS, FILES)
