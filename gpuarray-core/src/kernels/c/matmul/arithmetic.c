// What the matrix product templates share. Sums have the type ga_sum, which is unsigned for
// integers, so that they wrap.

// The nearest index below `extent`. Repeating a load costs less than branching around it.
#define WITHIN(i, extent) ((i) < (ga_index)(extent) ? (i) : (ga_index)(extent) - 1)

#if IS_COMPLEX
WITHIN_KERNEL ga_sum zero(void) {
  ga_sum sum;
  sum.x = sum.y = 0;
  return sum;
}
#else
#define zero() ((ga_sum)0)
#endif

WITHIN_KERNEL ga_sum multiply_add(ga_sum a, ga_sum b, ga_sum sum) {
#if IS_COMPLEX
  sum.x = fma(-a.y, b.y, fma(a.x, b.x, sum.x));
  sum.y = fma(a.y, b.x, fma(a.x, b.y, sum.y));
  return sum;
#elif IS_INTEGER
  return a * b + sum;
#else
  return fma(a, b, sum);
#endif
}

