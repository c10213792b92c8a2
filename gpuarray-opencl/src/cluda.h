// CLUDA, the dialect of the kernel templates, in terms of OpenCL C 1.2.

// Each operation rounds on its own, so that fusion changes no bit.
#pragma OPENCL FP_CONTRACT OFF

// PoCL and Mesa crash on a function that is handed a kernel's local array and is not inlined.
// On NVIDIA, such a call would move the caller's arrays out of registers.
#ifdef GA_CANNOT_INLINE
#define WITHIN_KERNEL static inline
#else
#define WITHIN_KERNEL static inline __attribute__((always_inline))
#endif

// The driver would drop a store to a field that only a copy of the whole struct reads.
#ifdef GA_LOSES_FIELD_STORES
#define struct volatile struct
#endif

// The driver would cancel a cast that rounds against a cast back, and drop an addition of +0. It
// cannot tell that this is 0.
#ifdef GA_FOLDS_CASTS
#define GA_OPAQUE_ZERO (get_work_dim() >> 2)
#define GA_OPAQUE_f32(x) as_float(as_uint(x) ^ GA_OPAQUE_ZERO)
#define GA_OPAQUE_f64(x) as_double(as_ulong(x) ^ GA_OPAQUE_ZERO)
#else
#define GA_OPAQUE_ZERO 0
#endif

#define KERNEL __kernel
#define GLOBAL_MEM __global
#define LOCAL_MEM __local
#define LOCAL_MEM_ARG __local
#define GA_GROUP_SIZE(threads) __attribute__((reqd_work_group_size(threads, 1, 1)))
#define GA_GROUP_SIZE_SHARING(threads, groups) GA_GROUP_SIZE(threads)
#define local_barrier() barrier(CLK_LOCAL_MEM_FENCE)
#define ga_global_barrier() barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)
#define LID_0 get_local_id(0)
#define GID_0 get_group_id(0)

// Keeps NVIDIA's compiler from moving earlier loads down to their uses, one after another.
#ifdef cl_nv_pragma_unroll
#define GA_LOADS_FIRST() asm volatile("" ::: "memory")
#else
#define GA_LOADS_FIRST()
#endif

typedef uchar ga_bool;
typedef char ga_byte;
typedef uchar ga_ubyte;
typedef short ga_short;
typedef ushort ga_ushort;
typedef int ga_int;
typedef uint ga_uint;
typedef long ga_long;
typedef ulong ga_ulong;
typedef float ga_float;
typedef float2 ga_cfloat;

#define ga_make_c64(re, im) ((float2)((float)(re), (float)(im)))
#define ga_f32_from_bits(bits) as_float((uint)(bits))
#define ga_f32_to_bits(x) as_uint((float)(x))
#define ga_mul_hi_u32(a, b) mul_hi((uint)(a), (uint)(b))
#define ga_mul_hi_u64(a, b) mul_hi((ulong)(a), (ulong)(b))

#define ga_popcount(bits) popcount((uint)(bits))

// Atomics give the old value. I is u32 and L is u64; g is global memory and l is local.
#define atom_add_Ig(address, value) atomic_add(address, (uint)(value))
#define atom_add_Il atom_add_Ig
#define atom_cas_Ig(address, old, value) atomic_cmpxchg(address, (uint)(old), (uint)(value))
#define atom_cas_Il atom_cas_Ig
#ifdef cl_khr_int64_base_atomics
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#define atom_add_Lg(address, value) atom_add(address, (ulong)(value))
#define atom_add_Ll atom_add_Lg
#define atom_cas_Lg(address, old, value) atom_cmpxchg(address, (ulong)(old), (ulong)(value))
#define atom_cas_Ll atom_cas_Lg
#endif
#define atom_or_Il(address, value) atomic_or(address, (uint)(value))

// Where the hardware adds floats in global memory. These give nothing back.
#ifdef cl_nv_pragma_unroll
#define ga_accumulate_f32(address, value) \
  asm volatile("red.global.add.f32 [%0], %1;" : : "l"(address), "f"(value) : "memory")
#endif
#ifdef GA_NVIDIA_ADDS_F64
#define ga_accumulate_f64(address, value) \
  asm volatile("red.global.add.f64 [%0], %1;" : : "l"(address), "d"(value) : "memory")
#endif

#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
typedef double ga_double;
typedef double2 ga_cdouble;
#define ga_make_c128(re, im) ((double2)((double)(re), (double)(im)))
#define ga_f64_from_bits(bits) as_double((ulong)(bits))
#define ga_f64_to_bits(x) as_ulong((double)(x))
#endif

// One instruction that passes NaN on and puts -0 below +0.
#ifdef GA_NVIDIA_HAS_EXTREMES
#define GA_EXTREME(name, instruction)                               \
  WITHIN_KERNEL ga_float name(ga_float a, ga_float b) {             \
    asm(instruction " %0, %1, %2;" : "=f"(a) : "f"(a), "f"(b));     \
    return a;                                                       \
  }
GA_EXTREME(ga_hardware_maximum, "max.NaN.f32")
GA_EXTREME(ga_hardware_minimum, "min.NaN.f32")
#define GA_HAS_EXTREMES_f32
#endif

WITHIN_KERNEL ga_float ga_f16_to_f32(ga_ushort bits) {
  return vload_half(0, (const half *)&bits);
}

WITHIN_KERNEL ga_ushort ga_f32_to_f16(ga_float x) {
  ga_ushort bits;
  vstore_half_rte(x, 0, (half *)&bits);
  return bits ^ GA_OPAQUE_ZERO;
}
