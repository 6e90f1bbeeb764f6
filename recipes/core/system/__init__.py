"""Files, folders, settings, processes and errors."""
