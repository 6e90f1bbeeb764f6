"""The screens that the py-spy recipe adds to the console."""
