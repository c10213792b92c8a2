// Keeps each row in registers across several passes. LANES threads share a row, with up to UNROLL
// elements each. The steps come from the files beside this one, once for each pass.

// Where groups are small a thread may have too many elements to unroll.
#if UNROLL > 64
#define IF_FEW
#else
#define IF_FEW UNROLLED
#endif
// How many accumulators a thread joins between two barriers.
#define FAN 8

KERNEL void GA_GROUP_SIZE(THREADS) rows(GA_PARAMS) {
  int thread = LID_0, lane = thread % LANES;
  ga_index row = (ga_index)GID_0 * (THREADS / LANES) + thread / LANES;
  bool has_row = row < (ga_index)p.rows;
  int left = has_row ? (int)p.length - lane : 0;
$steps}
