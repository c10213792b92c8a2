// Gaussian elimination and substitution.

// Takes A(i, k) c(k, j) from each c(i, j) in these rows and columns.
WITHIN_KERNEL void subtract_outer(RESIDENT ga_number* c, int k, int top, int bottom, int left,
                                  int right, TEAM_PARAMS) {
  BY_ROWS(i, top, bottom) {
    ga_number x = A(i, k);
#if IN_REGISTERS
    STEPS(j, left, right) AT(c, i, j) = less_product(AT(c, i, j), x, AT(c, k, j));
#else
    // The compiler would not move a load past a store by itself.
    int j = left + COLUMN_LANE;
    _Pragma("unroll 1") for (; j + 3 * COLUMN_LANES < right; j += 4 * COLUMN_LANES) {
      ga_number y[4];
      UNROLLED for (int u = 0; u < 4; u++) {
        y[u] = less_product(AT(c, i, j + u * COLUMN_LANES), x, AT(c, k, j + u * COLUMN_LANES));
      }
      UNROLLED for (int u = 0; u < 4; u++) AT(c, i, j + u * COLUMN_LANES) = y[u];
    }
    SPAN(rest, j, right, 0, COLUMN_LANES) {
      AT(c, i, rest) = less_product(AT(c, i, rest), x, AT(c, k, rest));
    }
#endif
  }
  team_barrier();
}

// Step k of an LU factorisation, which exchanges the rows of `b` too. Gives the pivot's row. A NaN
// counts as the greatest, so that it is not lost. As in LAPACK, a zero pivot is passed.
WITHIN_KERNEL int eliminate(int k, TEAM_PARAMS) {
  ga_real greatest = -1;
  int row = k;
  BY_LANES(i, k, ROWS) {
    ga_real size = size_of(A(i, k));
    size = isnan(size) ? INFINITY : size;
    row = size > greatest ? i : row;
    greatest = fmax(size, greatest);
  }
  row = place_of_greatest(greatest, row, TEAM_ARGS);
  EXCHANGE(a, IN_ROW, k, row, ROWS, COLUMNS)
  EXCHANGE(b, IN_ROW, k, row, ROWS, RIGHT)
  team_barrier();
  ga_number pivot = A(k, k);
  pivot = size_of(pivot) == 0 ? ONE : pivot;
  BY_LANES(i, k + 1, ROWS) A(i, k) = over(A(i, k), pivot);
  team_barrier();
  subtract_outer(a, k, k + 1, ROWS, k + 1, COLUMNS, TEAM_ARGS);
  return row;
}

// Replaces `b` by the solution for a triangle of `a`.
WITHIN_KERNEL void substitute(const bool is_upper, const bool is_unit, TEAM_PARAMS) {
  PHASES(n, 0, ROWS, 1) {
    int k = is_upper ? ROWS - 1 - n : n;
    if (!is_unit) {
      BY_LANES(j, 0, RIGHT) B(k, j) = over(B(k, j), A(k, k));
      team_barrier();
    }
    subtract_outer(b, k, is_upper ? 0 : k + 1, is_upper ? k : ROWS, 0, RIGHT, TEAM_ARGS);
  }
}

