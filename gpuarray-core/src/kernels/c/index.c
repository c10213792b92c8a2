// Indices are signed, so that the compiler may assume that they do not wrap.
#if GA_INDEX_BITS == 64
typedef ga_long ga_index;
WITHIN_KERNEL ga_index ga_quotient(ga_ulong i, ga_ulong multiplier, ga_uint shift) {
  return (ga_mul_hi_u64(i, multiplier) + i) >> shift;
}
#else
typedef ga_int ga_index;
WITHIN_KERNEL ga_index ga_quotient(ga_uint i, ga_uint multiplier, ga_uint shift) {
  return (ga_mul_hi_u32(i, multiplier) + i) >> shift;
}
#endif

#define GA_DIVIDE(i, name) ga_quotient(i, p.name##_multiplier, p.name##_shift)
// The group's number, which a launch may have count down from the last.
#define GA_SWEEP (p.mirror != 0 ? (ga_index)p.mirror - (ga_index)GID_0 : (ga_index)GID_0)
#define UNROLLED _Pragma("unroll")

// Also orders a group's accesses to global memory. A backend defines it if its barrier does not.
#ifndef ga_global_barrier
#define ga_global_barrier() local_barrier()
#endif

// Hints, which a backend need not define.
#ifndef GA_GROUP_SIZE
#define GA_GROUP_SIZE(threads)
#endif
#ifndef GA_GROUP_SIZE_SHARING
#define GA_GROUP_SIZE_SHARING(threads, groups) GA_GROUP_SIZE(threads)
#endif
#ifndef GA_LOADS_FIRST
#define GA_LOADS_FIRST()
#endif
#ifndef GA_OPAQUE_f32
#define GA_OPAQUE_f32(x) (x)
#define GA_OPAQUE_f64(x) (x)
#endif
#ifndef GA_MUL_WIDE
#define GA_MUL_WIDE(a, b) ((ga_ulong)(a) * (b))
#endif
#ifndef GA_LOAD_ONCE
#define GA_LOAD_ONCE(address) *(address)
#endif
