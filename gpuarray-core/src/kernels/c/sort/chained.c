// A radix pass in one launch. A group takes one tile, and a thread speaks for one digit. Each warp
// ranks its part of the tile, the group orders the tile in local memory, and the earlier tiles'
// statuses tell where each digit's run goes. Tiles are handed out in order, so those have started.
//
// `board` has DIGITS words for `varies`, then counts[line][byte][digit], then statuses[tile][digit],
// then a ticket for each pass.

#define WARPS (THREADS / 32)
// How many earlier statuses are read at a time.
#define WINDOW 4
// A status is a state and a number. A pass ends with every tile's state at its own mark of an end,
// which the next pass takes for silence, so statuses are cleared only once.
#define STATE(status) ((status) >> 30)
#define NUMBER(status) ((status) & 0x3fffffff)
// The number is the tile's own count.
#define COUNTED 1u
// The number is the place where the tile's run ends.
#define ENDED(pass) (2u + ((pass) & 1))

// The sum of the earlier threads' numbers. A barrier must come before the next call.
WITHIN_KERNEL ga_uint sum_before(ga_uint number, LOCAL_MEM_ARG ga_uint* sums, int warp, int lane) {
  ga_uint sum = number;
  UNROLLED for (int distance = 1; distance < 32; distance *= 2) {
    ga_uint other = ga_shuffle_up(sum, distance);
    if (lane >= distance) sum += other;
  }
  if (lane == 31) sums[warp] = sum;
  local_barrier();
  UNROLLED for (int w = 0; w < WARPS - 1; w++) sum += w < warp ? sums[w] : 0;
  return sum - number;
}

// Where the run of the tile before `status` ends. The line has `earlier` tiles before it.
WITHIN_KERNEL ga_uint look_back(GLOBAL_MEM volatile ga_uint* status, int earlier, int pass) {
  ga_uint sum = 0;
  for (int back = 1;;) {
    ga_uint seen[WINDOW];
    UNROLLED for (int k = 0; k < WINDOW; k++) seen[k] = status[-LESSER(back + k, earlier) * DIGITS];
    UNROLLED for (int k = 0; k < WINDOW; k++) {
      if (STATE(seen[k]) == ENDED(pass)) return sum + NUMBER(seen[k]);
      if (STATE(seen[k]) != COUNTED) break;
      sum += NUMBER(seen[k]);
      back++;
    }
  }
}

KERNEL void GA_GROUP_SIZE_SHARING(THREADS, 2) sort_chained(GA_PARAMS) {
  LOCAL_MEM union {
    // The lanes of a warp that have each digit in hand.
    ga_uint holders[WARPS][DIGITS];
    struct { sort_value values[TILE]; sort_place indices[INDICES ? TILE : 1]; } ordered;
  } tile;
  LOCAL_MEM ga_uint counters[WARPS][DIGITS], shifts[DIGITS], sums[2][WARPS], ticket;
  int thread = LID_0, warp = thread >> 5, lane = thread & 31, pass = p.pass;
  int byte = byte_of_pass(pass, varies);
  if (byte < 0) return;
  if (thread == 0) ticket = atom_add_Ig(&board[p.first_ticket + pass], 1);
  UNROLLED for (int w = 0; w < WARPS; w++) counters[w][thread] = tile.holders[w][thread] = 0;
  local_barrier();
  ga_index number = ticket, line = GA_DIVIDE(number, tiles);
  int earlier = number - line * (ga_index)p.tiles, start = earlier * TILE;
  int count = LESSER((int)p.length - start, TILE), first = warp * 32 * RUN + lane;

  read_element e[RUN];
  read_run(e, line, start, count, first, 32, GA_ARGS);
  // Each element's digit, and above it how many with that digit come earlier in the warp.
  ga_uint ranks[RUN];
  UNROLLED for (int u = 0; u < RUN; u++) ranks[u] = digit_of(e[u].result.v0, byte, GA_ARGS);
  if (count < TILE) {
    UNROLLED for (int u = 0; u < RUN; u++) if (first + 32 * u >= count) ranks[u] = DIGITS - 1;
  }
  UNROLLED for (int u = 0; u < RUN; u++) {
    ga_uint digit = ranks[u];
    atom_or_Il(&tile.holders[warp][digit], 1u << lane);
    ga_warp_barrier();
    ga_uint alike = tile.holders[warp][digit];
    ga_uint rank = counters[warp][digit] + ga_popcount(alike & ((1u << lane) - 1));
    ga_warp_barrier();
    if (alike >> lane == 1) {
      tile.holders[warp][digit] = 0;
      counters[warp][digit] = rank + 1;
    }
    ga_warp_barrier();
    ranks[u] = rank << 8 | digit;
  }
  local_barrier();

  GLOBAL_MEM volatile ga_uint* status = board + p.first_status + (ga_long)number * DIGITS + thread;
  ga_uint before_warp[WARPS], total = 0, place = 0;
  UNROLLED for (int w = 0; w < WARPS; w++) {
    before_warp[w] = total;
    total += counters[w][thread];
  }
  // The padding is not counted, so that no number outgrows the line's length.
  ga_uint real = total - (thread == DIGITS - 1 ? TILE - count : 0);
  if (earlier == 0) {
    ga_uint in_line = board[(1 + (ga_long)line * KEY_BYTES + byte) * DIGITS + thread];
    place = sum_before(in_line, sums[0], warp, lane);
  }
  *status = (earlier == 0 ? ENDED(pass) : COUNTED) << 30 | (place + real);
  ga_uint first_slot = sum_before(total, sums[1], warp, lane);
  UNROLLED for (int w = 0; w < WARPS; w++) counters[w][thread] = first_slot + before_warp[w];
  local_barrier();

  UNROLLED for (int u = 0; u < RUN; u++) {
    int slot = counters[warp][ranks[u] & 255] + (ranks[u] >> 8);
    tile.ordered.values[slot] = e[u].result.v0;
    if (INDICES) tile.ordered.indices[slot] = INDEX_OF(e[u], start + first + 32 * u);
  }
  if (earlier > 0) {
    place = look_back(status, earlier, pass);
    *status = ENDED(pass) << 30 | (place + real);
  }
  shifts[thread] = place - first_slot;
  local_barrier();

  UNROLLED for (int u = 0; u < RUN; u++) {
    int slot = u * THREADS + thread;
    sort_value value = tile.ordered.values[slot];
    ga_index to = shifts[digit_of(value, byte, GA_ARGS)] + slot;
    if (slot < count) WRITE_SORTED(value, tile.ordered.indices[INDICES ? slot : 0], line, to);
  }
}
