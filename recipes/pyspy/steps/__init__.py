"""The steps: each module has `perform` and `shell`."""
