"""The side that runs a grader. It may be on another Python (3.9 or later): standard library only.

It is loaded by path, so its imports of its own modules are relative.
"""
