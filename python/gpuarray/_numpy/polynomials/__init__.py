"""Polynomials as coefficients, highest power first."""
