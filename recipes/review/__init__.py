"""What is done with anyone's results: score, verify, export and demo."""
