"""From plans and the catalog to ranked candidate indexes."""
