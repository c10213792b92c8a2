"""Indices and masks."""
