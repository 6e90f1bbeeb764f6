"""The screen of `opsconsole practice`."""
