"""Installing outside programs."""
