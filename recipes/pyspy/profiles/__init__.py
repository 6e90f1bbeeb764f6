"""Reading profiles, and what can be worked out from them."""
