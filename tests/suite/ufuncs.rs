//! Reductions, running totals and updates by any elementwise function.
