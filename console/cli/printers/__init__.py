"""What the commands print when there is no screen."""
