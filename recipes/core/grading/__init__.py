"""Rubrics, scorecards and a judge's verdicts."""
