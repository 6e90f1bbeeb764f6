"""`--copy`: the tables that a workload touches, read from one snapshot into a private server."""
