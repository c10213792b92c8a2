// A pivot that is not positive becomes NaN, and so do all after it. The last tells the status.
KERNEL void GA_GROUP_SIZE(THREADS) cholesky(GA_PARAMS) {
  START_TEAM;
  FETCH(a, 0);
  ga_real root = 0;
  PHASES(k, 0, COLUMNS, 1) {
    ga_real pivot = RE(A(k, k));
    root = pivot > 0 ? sqrt(pivot) : NAN;
    ga_real scale = 1 / root;
    // Row k takes the conjugates, for the outer product.
    BY_LANES(i, k + 1, ROWS) {
      ga_number x = scaled(A(i, k), scale);
      A(i, k) = x;
      A(k, i) = conjugate(x);
    }
    team_barrier();
    if (LANE == 0) A(k, k) = number(root, 0);
    subtract_outer(a, k, k + 1, ROWS, k + 1, COLUMNS, TEAM_ARGS);
  }
  if (LANE == 0) EMIT(status_out, 0, isnan(root) ? 1 : 0);
  DELIVER(a, 0);
}
