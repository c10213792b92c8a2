"""Devices, and looking at what they run."""
