// How a tile learns the total of the tiles before it, from groups that are still running.
//
// Each tile posts its own total, and later its prefix: the total up to its end. A tile reads back
// to the nearest prefix, and folds forwards from there. Whichever prefix that was, the result is
// the same left-to-right fold, so timing changes no bit.
//
// Each word of a post holds 32 bits of the accumulator beside the kind of post. A reader that sees
// one kind in all of them has a whole accumulator, with no need for a fence.

#if LOOKS_BACK
#define NOT_POSTED 0
#define OWN_TOTAL 1
#define PREFIX 2
#define PIECES ((int)(sizeof(ga_state) + 3) / 4)

typedef union { ga_state state; ga_uint pieces[PIECES]; } ga_post;

WITHIN_KERNEL void post(volatile GLOBAL_MEM ga_ulong* slot, ga_ulong kind, ga_state state) {
  ga_post posted = {};
  posted.state = state;
  UNROLLED for (int k = 0; k < PIECES; k++) slot[k] = kind << 32 | posted.pieces[k];
}

WITHIN_KERNEL ga_uint read_post(volatile GLOBAL_MEM ga_ulong* slot, ga_post* posted) {
  ga_uint kinds = OWN_TOTAL | PREFIX;
  UNROLLED for (int k = 0; k < PIECES; k++) {
    ga_ulong word = slot[k];
    posted->pieces[k] = (ga_uint)word;
    kinds &= (ga_uint)(word >> 32);
  }
  return kinds;
}

// A whole warp calls this for the tile at `slot`, which has `earlier` tiles before it in its line.
// Its last thread gives the tile's `total`, and leaves the result in `seen[0]`.
WITHIN_KERNEL void look_back(
    GLOBAL_MEM ga_ulong* slot, ga_index earlier, ga_state total, LOCAL_MEM_ARG ga_state* seen) {
  int lane = LID_0 % 32, depth = 0, nearest;
  for (;;) {
    ga_post posted;
    posted.state = ga_identity();
    int back = depth + lane + 1;
    ga_uint kind = back <= earlier ? read_post(slot - back * SLOT_WORDS, &posted) : PREFIX;
    ga_uint prefixes = ga_ballot(kind == PREFIX), nearer = (prefixes - 1) & ~prefixes;
    if (ga_ballot(kind == NOT_POSTED) & nearer) continue;
    seen[depth + lane] = posted.state;
    nearest = depth + ga_popcount(nearer);
    if (prefixes) break;
    // With no room to go further, it waits for one of the furthest tiles to finish.
    if (depth + 32 < THREADS) depth += 32;
  }
  ga_warp_barrier();
  if (lane == 31) {
    ga_state before = seen[nearest];
#pragma unroll 8
    for (int k = nearest - 1; k >= 0; k--) before = ga_combine(before, seen[k]);
    if (earlier > 0) post(slot, PREFIX, ga_combine(before, total));
    seen[0] = before;
  }
}
#endif

