"""The engine, the workspace, grading, and what they need of the system.

The modules directly in this folder only keep the import paths of release 0.1.0 working.
"""
