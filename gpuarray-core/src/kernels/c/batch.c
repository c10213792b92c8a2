// Runs steps that a table describes, as batch/table.rs lays it out. Ordered steps go one after
// another through a single group. Independent ones each have groups of their own.
//
// For each stage `x` of a variant, BIND_x declares its pointers and words, and ARGS_x lists them.
// The barriers stay outside the switches, and every thread of a group passes each of them.

#define FIELD(header, shift, bits) ((int)((header) >> (shift)) & ((1 << (bits)) - 1))
#define FIRST_GROUP(header) FIELD(header, 48, 16)
#define ROLLED _Pragma("unroll 1")
// An output's accumulators are joined into so many, and then into one.
#define FAN 16

// OpenCL C has no variadic macros.
#define OUTPUT_AND_R output, r
#define RUN(stage, indices)                   \
  stage##_load(&e, indices, ARGS_##stage);    \
  stage##_compute(&e, indices, ARGS_##stage); \
  stage##_store(&e, indices, ARGS_##stage);

#define MAP(v)                                        \
  case v: {                                           \
    BIND_main##v(at)                                  \
    ROLLED for (; i < count; i += spread * THREADS) { \
      main##v##_element e;                            \
      RUN(main##v, i)                                 \
    }                                                 \
  } break;

#define FOLD(v)                                         \
  case v: {                                             \
    BIND_main##v(at + 1)                                \
    ga_state##v state = ga_identity##v();               \
    ROLLED for (int r = lane; r < length; r += lanes) { \
      main##v##_element e;                              \
      RUN(main##v, OUTPUT_AND_R)                        \
      state = ga_combine##v(state, e.result);           \
    }                                                   \
    partials[thread].of##v = state;                     \
  } break;

#define JOIN(v, step, end)                    \
  ga_state##v state = partials[thread].of##v; \
  for (int k = step; k < end; k += step) state = ga_combine##v(state, partials[thread + k].of##v);

#define NARROW(v)                   \
  case v: {                         \
    JOIN(v, FAN, lanes)             \
    partials[thread].of##v = state; \
  } break;

#define FINISH(v)                           \
  case v: {                                 \
    JOIN(v, 1, (lanes < FAN ? lanes : FAN)) \
    BIND_totals##v(totals_at)               \
    totals##v##_element e;                  \
    e.argument = state;                     \
    RUN(totals##v, output)                  \
  } break;

typedef GLOBAL_MEM ga_ubyte* ga_buffer;

KERNEL void GA_GROUP_SIZE(THREADS) batch(GA_PARAMS) {
  // Parameters cannot be indexed, and OpenCL has no addresses that the table could hold.
  LOCAL_MEM ga_buffer buffers[BUFFERS];
#if REDUCES
  LOCAL_MEM ga_partial partials[THREADS];
#endif
  int thread = LID_0, group = GID_0;
  if (thread == 0) {
    LIST_BUFFERS
  }
  local_barrier();

  // The header of the last step that starts at this group or before it.
  int last = 1;
  for (int left = FIELD(WORD(0), 0, 16); left > 1; left -= left / 2) {
    if (FIRST_GROUP(WORD(last + left / 2)) <= group) last += left / 2;
  }

  // A round takes a map, or as many of a reduction's outputs as there are threads for.
  int step = FIELD(WORD(0), 16, 1) ? 1 : last, done = 0;
  ROLLED while (step <= last) {
    ga_ulong header = WORD(step);
    int variant = FIELD(header, 0, 8), at = FIELD(header, 8, 10), reduces = FIELD(header, 18, 1);
    int count = FIELD(header, 19, 20), spread = FIELD(header, 39, 9);
    int i = (group - FIRST_GROUP(header)) * THREADS + thread;
    if (!reduces && i < count) {
      switch (variant) { EACH_MAP(MAP) }
    }
#if REDUCES
    int shift = reduces ? spread : 0, lanes = 1 << shift;
    int output = done + (thread >> shift), lane = thread & (lanes - 1);
    int length = FIELD(WORD(at), 0, 16), totals_at = FIELD(WORD(at), 16, 10);
    bool active = reduces && output < count;
    if (active) {
      switch (variant) { EACH_REDUCTION(FOLD) }
    }
    // A single total may be stored over an element that was loaded.
    ga_global_barrier();
    if (active && lane < FAN && lanes > FAN) {
      switch (variant) { EACH_REDUCTION(NARROW) }
    }
    local_barrier();
    if (active && lane == 0) {
      switch (variant) { EACH_REDUCTION(FINISH) }
    }
    done += THREADS >> shift;
    done = reduces && done < count ? done : 0;
#endif
    step += done == 0;
    ga_global_barrier();
  }
}
