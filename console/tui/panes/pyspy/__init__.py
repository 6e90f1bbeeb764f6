"""The panes for the py-spy recipe's questions."""
