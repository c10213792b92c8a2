// What happens to an element on its way into a transform's first pass, and out of its last.
//
// The passes only ever run forwards, over whole complex lines of p.padded elements. The user's
// lines have p.length, and these flags make up the difference:
//   SWAPS_IN, SWAPS_OUT    Exchanging the parts at both ends gives the inverse transform.
//   HALF_IN, HALF_OUT      Only the bins up to p.length / 2 are in memory.
//   CHIRPS_IN, CHIRPS_OUT  The ends of Bluestein's convolution, between which lines are padded.
//   MAKES_FILTER           The input is the chirp that they are convolved with.

#if CHIRPS_IN || CHIRPS_OUT || MAKES_FILTER
// exp(-pi i j^2 / p.length). Whole turns come off exactly, by Barrett's method.
WITHIN_KERNEL ga_complex chirp(ga_ulong j, GA_PARAMS) {
  ga_ulong turns = ga_mul_hi_u64(j, j * p.period_reciprocal);
  wrapping period = 2 * (wrapping)p.length;
  return root((wrapping)j * (wrapping)j - (wrapping)turns * period, period);
}
#endif

WITHIN_KERNEL ga_complex conjugate(ga_complex z) {
  return make_complex(z.x, -z.y);
}

// Whether a real signal's spectrum is real at this bin.
WITHIN_KERNEL bool is_own_mirror(ga_index bin, ga_index length) {
  return bin == 0 || bin == length - bin;
}

// Where the element at `position` of a padded, whole line is loaded from.
WITHIN_KERNEL ga_index source_of(ga_index position, GA_PARAMS) {
  ga_index length = p.length;
  if (CHIRPS_IN && position >= length) return 0;
  return HALF_IN && position > length - position ? length - position : position;
}

WITHIN_KERNEL ga_complex entering(ga_complex z, ga_index position, GA_PARAMS) {
  ga_index length = p.length;
  if (HALF_IN && position > length - position) z.y = -z.y;
  if (HALF_IN && is_own_mirror(position, length)) z.y = 0;
  if (SWAPS_IN) z = make_complex(z.y, z.x);
#if CHIRPS_IN
  z = position < length ? times(z, chirp(position, GA_ARGS)) : make_complex(0, 0);
#elif MAKES_FILTER
  ga_index from_end = (ga_index)p.padded - position;
  ga_index lag = position < from_end ? position : from_end;
  z = lag < length ? times(z, conjugate(chirp(lag, GA_ARGS))) : make_complex(0, 0);
#endif
  return z;
}

WITHIN_KERNEL bool is_kept(ga_index position, GA_PARAMS) {
  ga_index length = p.length;
  return HALF_OUT ? position <= length / 2 : !CHIRPS_OUT || position < length;
}

WITHIN_KERNEL ga_complex leaving(ga_complex z, ga_index position, GA_PARAMS) {
#if CHIRPS_OUT
  // The convolution's inverse transform ran forwards, on conjugates.
  z = times(conjugate(z), chirp(position, GA_ARGS));
#endif
  if (SWAPS_OUT) z = make_complex(z.y, z.x);
  if (HALF_OUT && is_own_mirror(position, p.length)) z.y = 0;
  return z;
}

