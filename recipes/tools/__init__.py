"""Outside programs that several recipes drive."""
