// Forward transforms of up to 16 numbers in registers. Every size is a constant once these are
// inlined, so the loops unroll and the branches go.

WITHIN_KERNEL ga_complex plus(ga_complex a, ga_complex b) {
  return make_complex(a.x + b.x, a.y + b.y);
}

WITHIN_KERNEL ga_complex minus(ga_complex a, ga_complex b) {
  return make_complex(a.x - b.x, a.y - b.y);
}

WITHIN_KERNEL ga_complex over_i(ga_complex a) {
  return make_complex(a.y, -a.x);
}

// For n of 1, 2, 4 or an odd prime.
WITHIN_KERNEL void simple_butterfly(ga_complex* v, int n) {
  if (n == 2) {
    ga_complex sum = plus(v[0], v[1]);
    v[1] = minus(v[0], v[1]), v[0] = sum;
  } else if (n == 4) {
    ga_complex a = plus(v[0], v[2]), b = minus(v[0], v[2]);
    ga_complex c = plus(v[1], v[3]), d = over_i(minus(v[1], v[3]));
    v[0] = plus(a, c), v[1] = plus(b, d), v[2] = minus(a, c), v[3] = minus(b, d);
  } else {
    // Elements j and n - j meet the same cosines and opposite sines.
    ga_complex first = v[0], sums[LARGEST_RADIX / 2], differences[LARGEST_RADIX / 2];
    UNROLLED for (int j = 1; j <= n / 2; j++) {
      sums[j] = plus(v[j], v[n - j]), differences[j] = over_i(minus(v[j], v[n - j]));
      v[0] = plus(v[0], sums[j]);
    }
    UNROLLED for (int k = 1; k <= n / 2; k++) {
      ga_complex even = first, odd = make_complex(0, 0);
      UNROLLED for (int j = 1; j <= n / 2; j++) {
        ga_complex w = constant_root(j * k % n, n);
        even = make_complex(fma(w.x, sums[j].x, even.x), fma(w.x, sums[j].y, even.y));
        odd = make_complex(fma(w.y, differences[j].x, odd.x), fma(w.y, differences[j].y, odd.y));
      }
      v[k] = minus(even, odd), v[n - k] = plus(even, odd);
    }
  }
}

// Splits n into a * b. Factors with no common divisor need no roots between them (Good and Thomas).
WITHIN_KERNEL void butterfly(ga_complex* v, int n) {
  int a = n % 4 == 0 ? 4 : n % 2 == 0 ? 2 : n % 3 == 0 ? 3 : n, b = n / a;
  bool are_coprime = b == 1 || a % b != 0;
  ga_complex rows[LARGEST_RADIX], column[LARGEST_RADIX];
  UNROLLED for (int j = 0; j < b; j++) {
    UNROLLED for (int i = 0; i < a; i++) column[i] = v[(i * b + (are_coprime ? j * a : j)) % n];
    simple_butterfly(column, a);
    UNROLLED for (int i = 0; i < a; i++) {
      int turn = are_coprime ? 0 : i * j;
      if (turn == 0) rows[i * b + j] = column[i];
      else if (4 * turn == n) rows[i * b + j] = over_i(column[i]);
      else rows[i * b + j] = times(column[i], constant_root(turn, n));
    }
  }
  UNROLLED for (int i = 0; i < a; i++) simple_butterfly(rows + i * b, b);
  UNROLLED for (int k = 0; k < n; k++) v[k] = rows[k % a * b + (are_coprime ? k % b : k / a)];
}

