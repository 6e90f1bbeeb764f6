"""The checks that `verify` runs, and the files that it expects."""

from recipes.pyspy.deliverables import PROFILE, REPORT, SCREENSHOT
from recipes.pyspy.verify import profile, report, screenshot
from recipes.review.verify.runner import Verifier

CHECKS = (profile.real, profile.of_the_program, report.hotspots, screenshot.real, screenshot.names)
VERIFIER = Verifier(CHECKS, (PROFILE, SCREENSHOT, REPORT))
