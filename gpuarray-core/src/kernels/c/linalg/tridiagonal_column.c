// Finishes the last reflection's w, applies that to column k, and makes the column's own reflector.
KERNEL void GA_GROUP_SIZE(THREADS) tridiagonal_column(GA_PARAMS) {
  START_TEAM;
  int k = p.column;
  ga_number tau = k > 0 ? NEXT(k - 1) : ZERO, sum = ZERO;
  BY_LANES(i, k, k > 0 ? ROWS : 0) sum = plus_product(sum, conjugate(PRODUCT(i)), NEXT(i));
  sum = scaled(sum_over(sum, LANES, TEAM_ARGS), -squared(tau) / 2);
  BY_LANES(i, k, ROWS) {
    ga_number v = k > 0 ? NEXT(i) : ZERO;
    V(i) = v;
    W(i) = k > 0 ? plus_product(times(tau, PRODUCT(i)), sum, v) : ZERO;
  }
  team_barrier();
  BY_LANES(i, k, ROWS) A(i, k) = reflected(i, k, TEAM_ARGS);
  team_barrier();
  tau = make_reflector(k + 1, k, k + 1 < ROWS, TEAM_ARGS);
  BY_LANES(i, k, ROWS) NEXT(i) = i == k ? tau : i == k + 1 ? ONE : A(i, k);
  if (LANE == 0) EMIT(vector_out, k, tau);
}
