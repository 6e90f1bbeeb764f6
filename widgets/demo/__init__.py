"""The demo's list and its narration."""
