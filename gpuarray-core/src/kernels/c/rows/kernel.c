// Keeps each row in registers across several passes. LANES threads share a row, with CERTAIN to
// UNROLL elements each. The steps come from the files beside this one, once for each pass.

// Where groups are small a thread may have too many elements to unroll.
#if UNROLL > 64
#define IF_FEW
#else
#define IF_FEW UNROLLED
#endif
// How many accumulators a thread joins between two barriers.
#define FAN 8
#define EXISTS(u) (u < CERTAIN || (u < UNROLL && u * LANES < left))

KERNEL void GA_GROUP_SIZE_SHARING(THREADS, GROUPS) rows(GA_PARAMS) {
  int thread = LID_0, lane = thread & (LANES - 1);
  ga_index row = GA_SWEEP * (THREADS / LANES) + (ga_uint)thread / LANES;
  bool has_row = LANES == THREADS || row < (ga_index)p.rows;
  int left = (int)p.length - lane;
$steps}
