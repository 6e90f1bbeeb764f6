"""How the console puts each kind of question.

The pane for a question class `Name` is `NamePane` in the module `name`.
"""
