"""Reading and writing the formats of work, and the patterns that graders seek."""
