"""Command-line arguments that several commands share, or that need more than click gives."""
