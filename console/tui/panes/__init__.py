"""The panes that ask a step's questions. Each question names its pane in `Question.pane`."""
