"""A profile as the program's author sees it: their own functions, with libraries folded in."""
