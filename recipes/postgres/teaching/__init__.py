"""Learning to read a plan: predictions, hints, help, a SQL prompt and a debrief."""
