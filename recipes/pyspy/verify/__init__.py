"""Whether the profile, the picture and the report of a hotspot hunt hold together."""

from recipes.pyspy import deliverables as task
from recipes.pyspy.verify import picture, profile, report

CHECKS = (profile.real, profile.of_the_program, report.hotspots, picture.real, picture.names)
FILES = (task.PROFILE, task.PICTURE, task.REPORT)
