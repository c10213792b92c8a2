//! Sparse matrices, and iterative solvers, like `scipy.sparse`.
