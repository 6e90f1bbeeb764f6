exec python3 victim.py
