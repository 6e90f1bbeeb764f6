"""An example recipe: find the slowest endpoint in an access log."""
