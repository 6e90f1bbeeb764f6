"""Profiles as `flame` and `profile` print them."""
