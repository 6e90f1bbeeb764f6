"""Why an index did or did not work: a verdict by measurement, and a cause from evidence."""
