"""Building trial indexes and timing queries with them."""
