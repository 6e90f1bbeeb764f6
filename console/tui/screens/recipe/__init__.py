"""The screen that runs a recipe, and the screens that it opens."""
