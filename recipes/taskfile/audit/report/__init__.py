"""An audit as JSON, as one HTML page, and as workspaces to open."""
