"""Learning from a profile: why a pick is wrong, trying a fix on a copy, and the debrief."""
