// Adds each element's value to the target at its offset. Atomics on one address run one after
// another, so colliding values are joined first: by a thread while they follow each other, and by
// a group in a table where the first offset to reach a slot keeps it. With ALL_FIT, every offset
// has a slot of its own. Signed integers may also keep the LEAST or the GREATEST, in place of a sum.

#define VACANT 0xffffffffu

#if BYTES == 4
#define global_add atom_add_Ig
#define local_add atom_add_Il
#define global_swap atom_cas_Ig
#define local_swap atom_cas_Il
#define to_word ga_f32_to_bits
#define to_number ga_f32_from_bits
#else
#define global_add atom_add_Lg
#define global_swap atom_cas_Lg
#define local_swap atom_cas_Ll
#define to_word ga_f64_to_bits
#define to_number ga_f64_from_bits
#endif

#if !FLOATING
#undef to_word
#undef to_number
#define to_word (word)
#define to_number (number)
#endif

// NOTHING leaves every number as it is. Among floats that is -0.0.
#define SIGN ((word)1 << (8 * BYTES - 1))
#define NOTHING (LEAST ? SIGN - 1 : GREATEST || FLOATING ? SIGN : 0)
#define WRAPS (!FLOATING && !LEAST && !GREATEST)

WITHIN_KERNEL number joined(number a, number b) {
  return LEAST ? (a < b ? a : b) : GREATEST ? (a > b ? a : b) : a + b;
}

#if WRAPS
#define ADD(add, swap, address, value) add(address, value)
#else
// The first swap changes nothing, and only reads.
#define ADD(add, swap, address, value)                                   \
  for (word seen = swap(address, 0, 0);;) {                              \
    word expected = seen, sum = to_word(joined(to_number(seen), value)); \
    if (sum == seen) break;                                              \
    seen = swap(address, expected, sum);                                 \
    if (seen == expected) break;                                         \
  }
#endif

WITHIN_KERNEL void add_to_target(GLOBAL_MEM word* address, number value) {
#if FLOATING && BYTES == 8 && defined(ga_accumulate_f64)
  ga_accumulate_f64((GLOBAL_MEM number*)address, value);
#else
#if FLOATING && BYTES == 4 && defined(ga_accumulate_f32)
  // The hardware flushes subnormals to zero, which cannot matter beside a value this large.
  if (fabs(value) >= 1e-29f) {
    ga_accumulate_f32((GLOBAL_MEM number*)address, value);
    return;
  }
#endif
  ADD(global_add, global_swap, address, value);
#endif
}

// Many GPUs have only 32-bit additions in local memory, so a wide integer's slot is two halves.
#if BYTES == 8 && WRAPS
typedef struct { ga_uint low, high; } slot_sum;
#define SUM_OF(slot) ((word)(slot).high << 32 | (slot).low)
#define CLEAR(slot) (slot).low = (slot).high = 0

WITHIN_KERNEL void add_to_slot(LOCAL_MEM_ARG slot_sum* slot, number value) {
  ga_uint low = value, before = atom_add_Il(&slot->low, low);
  ga_uint high = (ga_uint)(value >> 32) + (before + low < low);
  if (high != 0) atom_add_Il(&slot->high, high);
}
#else
typedef word slot_sum;
#define SUM_OF(slot) (slot)
#define CLEAR(slot) (slot) = NOTHING

WITHIN_KERNEL void add_to_slot(LOCAL_MEM_ARG slot_sum* slot, number value) {
  ADD(local_add, local_swap, slot, value);
}
#endif

WITHIN_KERNEL void deposit(LOCAL_MEM_ARG ga_uint* owners, LOCAL_MEM_ARG slot_sum* sums,
                           GLOBAL_MEM word* target, ga_long offset, number value) {
  if (ALL_FIT) {
    add_to_slot(&sums[(int)offset], value);
    return;
  }
  if (offset < (ga_long)VACANT) {
    // Folding in the high bits spreads the offsets of a column over the slots.
    ga_uint key = (ga_uint)offset, slot = (key ^ key / SLOTS ^ key / SLOTS / SLOTS) % SLOTS;
    ga_uint owner = atom_cas_Il(&owners[slot], VACANT, key);
    if (owner == VACANT || owner == key) {
      add_to_slot(&sums[slot], value);
      return;
    }
  }
  add_to_target(target + offset, value);
}

KERNEL void GA_GROUP_SIZE(THREADS) accumulate(GA_PARAMS) {
  LOCAL_MEM ga_uint owners[ALL_FIT ? 1 : SLOTS];
  LOCAL_MEM slot_sum sums[SLOTS];
  for (int slot = LID_0; slot < SLOTS; slot += THREADS) {
    if (!ALL_FIT) owners[slot] = VACANT;
    CLEAR(sums[slot]);
  }
  local_barrier();

  ga_index start = (ga_index)GID_0 * (ga_index)p.span, left = (ga_index)p.count - start;
  ga_index end = start + (left < (ga_index)p.span ? left : (ga_index)p.span);
  ga_long offset = -1;
  number run = 0;
  for (ga_index i = start + (ga_index)LID_0; i < end; i += THREADS * UNROLL) {
    read_element e[UNROLL];
    UNROLLED for (int u = 0; u < UNROLL; u++) {
      if (i + u * THREADS < end) read_load(&e[u], i + u * THREADS, GA_ARGS);
    }
    UNROLLED for (int u = 0; u < UNROLL; u++) {
      if (i + u * THREADS >= end) break;
      read_compute(&e[u], i + u * THREADS, GA_ARGS);
      if (e[u].result.v0 == offset) {
        run = joined(run, (number)e[u].result.v1);
      } else {
        if (offset >= 0) deposit(owners, sums, target, offset, run);
        offset = e[u].result.v0;
        run = (number)e[u].result.v1;
      }
    }
  }
  if (offset >= 0) deposit(owners, sums, target, offset, run);

  local_barrier();
  for (int turn = LID_0; turn < SLOTS; turn += THREADS) {
    // Groups finish together, so each starts at another slot.
    int slot = (turn + GID_0 % SLOTS * 97) % SLOTS;
    word sum = SUM_OF(sums[slot]);
    if (sum != NOTHING) add_to_target(target + (ALL_FIT ? slot : owners[slot]), to_number(sum));
  }
}
