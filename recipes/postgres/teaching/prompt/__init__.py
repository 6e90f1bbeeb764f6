"""The SQL prompt: its connection, statements, results, history and completion."""
