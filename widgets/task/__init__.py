"""The parts of the console on a task file."""
