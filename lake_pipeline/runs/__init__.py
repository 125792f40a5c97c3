"""Dagster runs: which to ask for, whether they are alive, and what went wrong in them."""
