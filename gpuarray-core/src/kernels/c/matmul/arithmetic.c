// The arithmetic of the sums, whose type is ga_sum. Integers are unsigned here, and so wrap.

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

