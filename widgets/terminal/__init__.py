"""A terminal emulator in a pane."""
