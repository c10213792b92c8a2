//! Derivatives, integrals, windows and polynomials.
