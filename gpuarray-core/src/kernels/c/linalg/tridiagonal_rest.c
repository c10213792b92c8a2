// Applies the last reflection to the columns after k, and multiplies by the next v in the same pass.
// A group takes a column, which is also the conjugate of a row.
#undef IS_CHUNKED
#define IS_CHUNKED 1
KERNEL void GA_GROUP_SIZE(THREADS) tridiagonal_rest(GA_PARAMS) {
  START_TEAM;
  int first = (int)p.column + 1, j = first + CHUNK(0);
  ga_number sum = ZERO;
  BY_LANES(i, first, ROWS) {
    ga_number x = reflected(i, j, TEAM_ARGS);
    sum = plus_product(sum, conjugate(x), NEXT(i));
    A(i, j) = x;
  }
  sum = sum_over(sum, LANES, TEAM_ARGS);
  if (LANE == 0) PRODUCT(j) = sum;
}
