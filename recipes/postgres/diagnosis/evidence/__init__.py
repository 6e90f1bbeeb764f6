"""What a cause is drawn from: the query, the index, the planner and the rows."""
