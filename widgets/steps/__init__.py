"""The step list, the current step and its output."""
