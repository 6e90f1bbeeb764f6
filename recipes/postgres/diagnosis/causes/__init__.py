"""From the evidence to a cause, and the words for it."""
