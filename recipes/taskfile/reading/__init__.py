"""Reading a task file. Nothing here runs its code."""
