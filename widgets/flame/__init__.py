"""A profile on screen: its flame graph, its functions and their source."""
