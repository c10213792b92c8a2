"""Applies a function of the user's to elements, lines or pieces."""
