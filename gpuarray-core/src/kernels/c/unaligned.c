// Declares the `word` of PACK elements from `origin + offset` on, by joining the aligned word that
// holds the first of them to the next. All the 64-bit work is the same for every thread.
#define LOAD_UNALIGNED(word, name, buffer, origin, offset)                                      \
  ga_index name##_place = (ga_index)(origin & (PACK - 1)) + offset;                             \
  GLOBAL_MEM const word* name##_words =                                                         \
      (GLOBAL_MEM const word*)(buffer + (origin & -PACK) + (name##_place & -PACK));             \
  word name = joined(name##_words[0], name##_words[1], (name##_place & (PACK - 1)) * 8 * sizeof(*buffer), 8 * sizeof(word));

// The `width` bits from `shift` on, of two words of that width.
WITHIN_KERNEL ga_ulong joined(ga_ulong low, ga_ulong high, ga_uint shift, int width) {
  if (width <= 32) return (high << width | low) >> (shift & 31);
  // GPUs shift 32 bits out of 64 in one step.
  ga_uint parts[4] = {(ga_uint)low, (ga_uint)(low >> 32), (ga_uint)high, (ga_uint)(high >> 32)};
  UNROLLED for (int k = 0; k < 3; k++) parts[k] = shift < 32 ? parts[k] : parts[k + 1];
  UNROLLED for (int k = 0; k < 2; k++) parts[k] = ((ga_ulong)parts[k + 1] << 32 | parts[k]) >> (shift & 31);
  return (ga_ulong)parts[1] << 32 | parts[0];
}

