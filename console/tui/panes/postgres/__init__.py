"""The panes for the Postgres recipe's questions."""
