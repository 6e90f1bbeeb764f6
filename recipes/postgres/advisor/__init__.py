"""Proposes indexes for a workload, and proves them by building them in a transaction."""
