"""Rearranging arrays."""
