#!/usr/bin/env bash
# Puts the program in the background, and returns.
cd "$(dirname "$0")"
nohup python3 victim.py > /dev/null 2>&1 &
