// The reduction of a whole Hermitian matrix to a tridiagonal one. Each column k takes two launches,
// which keep four vectors in `b`. Reflecting by v changes the rest of the matrix by -v w^H - w v^H.

#define V(i) B(i, 0)
#define W(i) B(i, 1)
// The next v, with its tau above it, and its product with the matrix.
#define NEXT(i) B(i, 2)
#define PRODUCT(i) B(i, 3)

WITHIN_KERNEL ga_number reflected(int i, int j, TEAM_PARAMS) {
  return less_product(less_product(A(i, j), V(i), conjugate(W(j))), W(i), conjugate(V(j)));
}

