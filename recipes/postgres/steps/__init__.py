"""One module for each step, with its `perform` and its `shell`."""
