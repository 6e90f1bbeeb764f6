"""Starting or attaching to a program, and recording it with py-spy."""
