"""Running pgAdmin and driving its pages."""
