"""Values for a query's $1, $2…: typed by the server, and drawn from rows that go together."""
