"""Runs a grader on hundreds of variations within one sandboxed run, and gives back leads.

A lead is no finding yet: the console confirms each with ordinary runs of the grader as written.
The package is imported from an archive, perhaps by another Python (3.9 or later). So it uses
only the standard library, and only relative imports.
"""
