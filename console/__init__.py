"""What a person starts: the commands, the Textual app and its screens."""
