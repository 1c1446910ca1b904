"""Batches under faults (`faults`) and at scale (`scale`)."""
