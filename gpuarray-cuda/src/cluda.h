// CLUDA, the dialect of the kernel templates, in terms of CUDA. NVRTC has no headers to include.

#define KERNEL extern "C" __global__
#define WITHIN_KERNEL static __device__ __forceinline__
#define GLOBAL_MEM
#define LOCAL_MEM __shared__
#define LOCAL_MEM_ARG
#define GA_GROUP_SIZE(threads) __launch_bounds__(threads)
// The same, with few enough registers for so many groups to share a compute unit.
#define GA_GROUP_SIZE_SHARING(threads, groups) __launch_bounds__(threads, groups)
#define local_barrier() __syncthreads()
// Keeps the compiler from moving earlier loads down to their uses, one after another.
#define GA_LOADS_FIRST() asm volatile("" ::: "memory")
// A load whose line is the first to leave the caches.
#define GA_LOAD_ONCE __ldcs
#define LID_0 threadIdx.x
#define GID_0 blockIdx.x

typedef unsigned char ga_bool;
typedef signed char ga_byte;
typedef unsigned char ga_ubyte;
typedef short ga_short;
typedef unsigned short ga_ushort;
typedef int ga_int;
typedef unsigned int ga_uint;
typedef long long ga_long;
typedef unsigned long long ga_ulong;
typedef float ga_float;
typedef double ga_double;
typedef float2 ga_cfloat;
typedef double2 ga_cdouble;

#define INFINITY __uint_as_float(0x7f800000u)
#define NAN __uint_as_float(0x7fc00000u)

#define ga_make_c64 make_float2
#define ga_make_c128 make_double2
#define ga_f32_from_bits __uint_as_float
#define ga_f32_to_bits __float_as_uint
#define ga_f64_from_bits(bits) __longlong_as_double((ga_long)(bits))
#define ga_f64_to_bits(x) ((ga_ulong)__double_as_longlong(x))
#define ga_mul_hi_u32 __umulhi
#define ga_mul_hi_u64 __umul64hi

// The whole product of two u32. Written in C, it costs the GPU an addition too.
#define GA_MUL_WIDE ga_hardware_mul_wide
__device__ __forceinline__ ga_ulong ga_hardware_mul_wide(ga_uint a, ga_uint b) {
  ga_ulong product;
  asm("mul.wide.u32 %0, %1, %2;" : "=l"(product) : "r"(a), "r"(b));
  return product;
}

// Atomics give the old value. I is u32 and L is u64; g is global memory and l is local.
#define atom_add_Ig(address, value) atomicAdd(address, (ga_uint)(value))
#define atom_add_Il atom_add_Ig
#define atom_add_Lg(address, value) atomicAdd(address, (ga_ulong)(value))
#define atom_add_Ll atom_add_Lg
#define atom_cas_Ig(address, old, value) atomicCAS(address, (ga_uint)(old), (ga_uint)(value))
#define atom_cas_Il atom_cas_Ig
#define atom_cas_Lg(address, old, value) atomicCAS(address, (ga_ulong)(old), (ga_ulong)(value))
#define atom_cas_Ll atom_cas_Lg
#define atom_or_Il(address, value) atomicOr(address, (ga_uint)(value))

// Where the hardware adds floats in global memory. These give nothing back.
#define ga_accumulate_f32 atomicAdd
#if __CUDA_ARCH__ >= 600
#define ga_accumulate_f64 atomicAdd
#endif

// Where one instruction gives IEEE 754's maximum or minimum.
#if __CUDA_ARCH__ >= 800
#define GA_HAS_EXTREMES_f32
// Not static, or a warning that they are unused would join the errors in a user's C.
__device__ __forceinline__ ga_float ga_hardware_maximum(ga_float a, ga_float b) {
  asm("max.NaN.f32 %0, %0, %1;" : "+f"(a) : "f"(b));
  return a;
}
__device__ __forceinline__ ga_float ga_hardware_minimum(ga_float a, ga_float b) {
  asm("min.NaN.f32 %0, %0, %1;" : "+f"(a) : "f"(b));
  return a;
}
#endif

// Every thread of the warp must make these calls together.
#define ga_shuffle(value, lane) __shfl_sync(0xffffffffu, value, lane)
#define ga_shuffle_up(value, distance) __shfl_up_sync(0xffffffffu, value, distance)
#define ga_shuffle_xor(value, mask) __shfl_xor_sync(0xffffffffu, value, mask)
#define ga_ballot(condition) __ballot_sync(0xffffffffu, condition)
#define ga_warp_barrier() __syncwarp()
#define ga_popcount __popc

WITHIN_KERNEL ga_float ga_f16_to_f32(ga_ushort bits) {
  ga_float x;
  asm("cvt.f32.f16 %0, %1;" : "=f"(x) : "h"(bits));
  return x;
}

WITHIN_KERNEL ga_ushort ga_f32_to_f16(ga_float x) {
  ga_ushort bits;
  asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(x));
  return bits;
}
