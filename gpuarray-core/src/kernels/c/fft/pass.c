// One pass of Stockham's transform, along the middle axis of (outer, position, inner).
//
// A line falls into p.pieces interleaved pieces of SIZE elements, and earlier passes have
// transformed p.done elements together. A group transforms WIDTH pieces, with LANES threads for
// each, by the same method in small: a round of butterflies in registers for each radix, and an
// exchange through local memory between rounds.
//
// Neighbouring threads take neighbours in memory: either one piece's, or ACROSS the pieces.

#define BUTTERFLIES(radix) (SIZE / (radix))
// How many butterflies of a round a thread takes.
#define TURNS(radix) ((BUTTERFLIES(radix) + LANES - 1) / LANES)

typedef struct { int piece, lane; } seat;
typedef struct { ga_index outer, first, inner; bool exists; } origin;

WITHIN_KERNEL seat seat_of(bool across) {
  ga_uint thread = LID_0;
  seat s;
  s.piece = across ? thread % WIDTH : thread / LANES;
  s.lane = across ? thread / WIDTH : thread % LANES;
  return s;
}

// Threads beyond the last piece load it again, and store nothing.
WITHIN_KERNEL origin origin_of(seat s, GA_PARAMS) {
  ga_index number = (ga_index)GID_0 * WIDTH + s.piece, count = p.count;
  origin o;
  o.exists = number < count;
  if (!o.exists) number = count - 1;
  ga_index row = GA_DIVIDE(number, inner);
  o.inner = number - row * (ga_index)p.inner;
  o.outer = GA_DIVIDE(row, pieces);
  o.first = row - o.outer * (ga_index)p.pieces;
  return o;
}

WITHIN_KERNEL bool has_turn(seat s, int turn, int radix) {
  return (turn + 1) * LANES <= BUTTERFLIES(radix) || turn * LANES + s.lane < BUTTERFLIES(radix);
}

// The number of a thread's butterfly. One with none left repeats the first, and writes nothing.
WITHIN_KERNEL ga_uint butterfly_of(seat s, int turn, int radix) {
  return has_turn(s, turn, radix) ? turn * LANES + s.lane : 0;
}

// Where in its piece a thread's i-th element lies, before the first round or after the last.
WITHIN_KERNEL int place_of(seat s, int i, int radix) {
  return butterfly_of(s, i / radix, radix) + i % radix * BUTTERFLIES(radix);
}

// A costly stage is not unrolled. Its loop then indexes an array of its own, so that the
// transform's can stay in registers.
#if READ_IS_UNROLLED
#define READ_LOOP UNROLLED
#else
#define READ_LOOP _Pragma("unroll 1")
#endif
#if WRITE_IS_UNROLLED
#define WRITE_LOOP UNROLLED
#else
#define WRITE_LOOP _Pragma("unroll 1")
#endif

#define READS (TURNS(RADIX0) * RADIX0)
#define WRITES (TURNS(LAST_RADIX) * LAST_RADIX)

WITHIN_KERNEL void read_piece(ga_complex* v, seat s, origin o, GA_PARAMS) {
  ga_index pieces = IS_FIRST && IS_LAST ? 1 : (ga_index)p.pieces;
  ga_complex given[READS];
  READ_LOOP for (int start = 0; start < READS; start += READ_BATCH) {
    read_element e[READ_BATCH];
    UNROLLED for (int k = 0; k < READ_BATCH; k++) {
      if (start + k >= READS) continue;
      ga_index position = o.first + place_of(s, start + k, RADIX0) * pieces;
      read_load(&e[k], o.outer, source_of(position, GA_ARGS), o.inner, GA_ARGS);
    }
    GA_LOADS_FIRST();
    UNROLLED for (int k = 0; k < READ_BATCH; k++) {
      if (start + k >= READS) continue;
      ga_index position = o.first + place_of(s, start + k, RADIX0) * pieces;
      read_compute(&e[k], o.outer, source_of(position, GA_ARGS), o.inner, GA_ARGS);
      given[start + k] = entering(e[k].result.v0, position, GA_ARGS);
    }
  }
  UNROLLED for (int i = 0; i < READS; i++) v[i] = given[i];
}

WITHIN_KERNEL void write_piece(ga_complex* v, seat s, origin o, GA_PARAMS) {
  ga_index done = IS_FIRST ? 1 : (ga_index)p.done;
  ga_index block = IS_LAST ? 0 : GA_DIVIDE(o.first, done);
  ga_index first = o.first + block * done * (SIZE - 1);
  ga_complex found[WRITES];
  UNROLLED for (int i = 0; i < WRITES; i++) found[i] = v[i];
  WRITE_LOOP for (int start = 0; start < WRITES; start += WRITE_BATCH) {
    write_element e[WRITE_BATCH];
    ga_index position[WRITE_BATCH];
    bool is_written[WRITE_BATCH];
    UNROLLED for (int k = 0; k < WRITE_BATCH; k++) {
      position[k] = first + place_of(s, start + k, LAST_RADIX) * done;
      is_written[k] = start + k < WRITES && has_turn(s, (start + k) / LAST_RADIX, LAST_RADIX)
          && is_kept(position[k], GA_ARGS);
      if (is_written[k]) write_load(&e[k], o.outer, position[k], o.inner, GA_ARGS);
    }
    GA_LOADS_FIRST();
    UNROLLED for (int k = 0; k < WRITE_BATCH; k++) {
      if (!is_written[k]) continue;
      e[k].argument.v0 = leaving(found[start + k], position[k], GA_ARGS);
      write_compute(&e[k], o.outer, position[k], o.inner, GA_ARGS);
      write_store(&e[k], o.outer, position[k], o.inner, GA_ARGS);
    }
  }
}

WITHIN_KERNEL void first_round(ga_complex* v, seat s, origin o, GA_PARAMS) {
  UNROLLED for (int turn = 0; turn < TURNS(RADIX0); turn++) {
#if !IS_FIRST
    wrapping done = p.done, k = o.first - GA_DIVIDE(o.first, done) * done;
    wrapping first = butterfly_of(s, turn, RADIX0) * k;
    twiddle(v + turn * RADIX0, RADIX0, true, first, BUTTERFLIES(RADIX0) * k, done * SIZE);
#endif
    butterfly(v + turn * RADIX0, RADIX0);
  }
}

// Hands on the results of a round of `radix`, which followed rounds of `done` in all, and runs
// the round of `next`. Real and imaginary parts go in turn, so a piece may be twice as long.
WITHIN_KERNEL void next_round(
    ga_complex* v, LOCAL_MEM_ARG ga_real* tile, seat from, seat to, int done, int radix, int next) {
  // A gap after each transformed block spreads the threads over the memory's banks.
  int block = done * radix, spaced = block + (radix % 8 == 0 && done < 32 ? done : 0);
  ga_real parts[2][LARGEST_RADIX];
  UNROLLED for (int i = 0; i < TURNS(radix) * radix; i++) parts[0][i] = v[i].x, parts[1][i] = v[i].y;
  UNROLLED for (int part = 0; part < 2; part++) {
    if (part > 0 || done > 1) local_barrier();
    UNROLLED for (int i = 0; i < TURNS(radix) * radix; i++) {
      ga_uint b = butterfly_of(from, i / radix, radix);
      int slot = from.piece * PITCH + b / done * spaced + b % done;
      if (has_turn(from, i / radix, radix)) tile[slot + i % radix * done] = parts[part][i];
    }
    local_barrier();
    UNROLLED for (int i = 0; i < TURNS(next) * next; i++) {
      ga_uint b = butterfly_of(to, i / next, next);
      int slot = to.piece * PITCH + b / block * spaced + b % block;
      parts[part][i] = tile[slot + i % next * (BUTTERFLIES(next) / block * spaced)];
    }
  }
  UNROLLED for (int i = 0; i < TURNS(next) * next; i++) v[i] = make_complex(parts[0][i], parts[1][i]);
  UNROLLED for (int turn = 0; turn < TURNS(next); turn++) {
    twiddle(v + turn * next, next, false, 0, butterfly_of(to, turn, next) % block, block * next);
    butterfly(v + turn * next, next);
  }
}

KERNEL void GA_GROUP_SIZE_SHARING(THREADS, SHARING) fft(GA_PARAMS) {
  seat reader = seat_of(READS_ACROSS), writer = seat_of(WRITES_ACROSS);
  ga_complex v[LARGEST_RADIX];
  origin source = origin_of(reader, GA_ARGS);
  read_piece(v, reader, source, GA_ARGS);
  first_round(v, reader, source, GA_ARGS);
#if RADIX1 > 1
  LOCAL_MEM ga_real tile[WIDTH * PITCH];
  next_round(v, tile, reader, writer, 1, RADIX0, RADIX1);
#endif
#if RADIX2 > 1
  next_round(v, tile, writer, writer, RADIX0, RADIX1, RADIX2);
#endif
#if RADIX3 > 1
  next_round(v, tile, writer, writer, RADIX0 * RADIX1, RADIX2, RADIX3);
#endif
#if RADIX4 > 1
  next_round(v, tile, writer, writer, RADIX0 * RADIX1 * RADIX2, RADIX3, RADIX4);
#endif
  origin target = origin_of(writer, GA_ARGS);
  if (target.exists) write_piece(v, writer, target, GA_ARGS);
}
