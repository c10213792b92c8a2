
// The words of CLUDA that only users' kernels get, in terms of those that a backend defines.

#ifndef NULL
#define NULL 0
#endif
#ifndef MAXFLOAT
#define MAXFLOAT 3.402823466e38f
#endif
#ifndef HUGE_VALF
#define HUGE_VALF INFINITY
#endif
#ifndef HUGE_VAL
#define HUGE_VAL ((ga_double)INFINITY)
#endif
#ifndef M_PI
#define M_E 2.718281828459045
#define M_LOG2E 1.4426950408889634
#define M_LOG10E 0.4342944819032518
#define M_LN2 0.6931471805599453
#define M_LN10 2.302585092994046
#define M_PI 3.141592653589793
#define M_PI_2 1.5707963267948966
#define M_PI_4 0.7853981633974483
#define M_1_PI 0.3183098861837907
#define M_2_PI 0.6366197723675814
#define M_2_SQRTPI 1.1283791670955126
#define M_SQRT2 1.4142135623730951
#define M_SQRT1_2 0.7071067811865476
#endif

// 16-bit floats are structs, so that arithmetic on their bits does not compile.
typedef struct { ga_ushort data; } ga_half;
typedef struct { ga_ushort data; } ga_bfloat16;

WITHIN_KERNEL ga_float ga_half2float(ga_half h) { return ga_f16_to_f32(h.data); }

WITHIN_KERNEL ga_half ga_float2half(ga_float x) {
  ga_half h;
  h.data = ga_f32_to_f16(x);
  return h;
}

WITHIN_KERNEL ga_float ga_bfloat2float(ga_bfloat16 h) {
  return ga_f32_from_bits((ga_uint)h.data << 16);
}

WITHIN_KERNEL ga_bfloat16 ga_float2bfloat(ga_float x) {
  ga_bfloat16 h;
  h.data = ga_round_to_bfloat_f32(x);
  return h;
}

#define load_half(address) ga_half2float(*(address))
#define store_half(address, value) (*(address) = ga_float2half(value))

// Atomics are named atom_{add,xchg}_<t><s>, and give the old value. t is i, I, l or L for signed and
// unsigned integers of 32 and 64 bits, and e, f or d for floats of 16, 32 and 64. s is g for global
// memory and l for local. All are built on those for I and L.
//
// A compare-and-swap loop starts from a guess of 0, since a plain read would be a data race.

// For the space s, those of the signed type S, named t, from the unsigned U, named u.
#define GA_SIGNED_ATOMICS(SPACE, s, U, u, S, t)                          \
  WITHIN_KERNEL S atom_add_##t##s(volatile SPACE S* address, S value) {  \
    return (S)atom_add_##u##s((SPACE U*)address, value);                 \
  }                                                                      \
  WITHIN_KERNEL S atom_xchg_##t##s(volatile SPACE S* address, S value) { \
    return (S)atom_xchg_##u##s((SPACE U*)address, value);                \
  }

#define GA_FLOAT_ATOMICS(SPACE, s, U, u, F, t, to_bits, from_bits)                         \
  WITHIN_KERNEL F atom_xchg_##t##s(volatile SPACE F* address, F value) {                   \
    return from_bits(atom_xchg_##u##s((SPACE U*)address, to_bits(value)));                 \
  }                                                                                        \
  WITHIN_KERNEL F ga_add_by_swapping_##t##s(volatile SPACE F* address, F value) {          \
    U guess, seen = 0;                                                                     \
    do {                                                                                   \
      guess = seen;                                                                        \
      seen = atom_cas_##u##s((SPACE U*)address, guess, to_bits(from_bits(guess) + value)); \
    } while (seen != guess);                                                               \
    return from_bits(seen);                                                                \
  }

// A half changes by a swap of the aligned word that holds it.
#define GA_HALF_ATOMIC(SPACE, s, name, result)                                          \
  WITHIN_KERNEL ga_half name(volatile SPACE ga_half* address, ga_half value) {          \
    ga_uint byte = (ga_size)address & 2, shift = 8 * byte, guess, seen = 0;             \
    SPACE ga_uint* word = (SPACE ga_uint*)((SPACE char*)address - byte);                \
    ga_half old;                                                                        \
    do {                                                                                \
      guess = seen;                                                                     \
      old.data = guess >> shift;                                                        \
      ga_uint bits = result;                                                            \
      seen = atom_cas_I##s(word, guess, (guess & ~(0xffffu << shift)) | bits << shift); \
    } while (seen != guess);                                                            \
    return old;                                                                         \
  }

#define GA_NARROW_ATOMICS(SPACE, s)                                                     \
  GA_SIGNED_ATOMICS(SPACE, s, ga_uint, I, ga_int, i)                                    \
  GA_FLOAT_ATOMICS(SPACE, s, ga_uint, I, ga_float, f, ga_f32_to_bits, ga_f32_from_bits) \
  GA_HALF_ATOMIC(SPACE, s, atom_xchg_e##s, value.data)                                  \
  GA_HALF_ATOMIC(SPACE, s, atom_add_e##s, ga_f32_to_f16(ga_half2float(old) + ga_half2float(value)))

GA_NARROW_ATOMICS(GLOBAL_MEM, g)
GA_NARROW_ATOMICS(LOCAL_MEM_ARG, l)
#ifdef atom_cas_Lg
GA_SIGNED_ATOMICS(GLOBAL_MEM, g, ga_ulong, L, ga_long, l)
GA_SIGNED_ATOMICS(LOCAL_MEM_ARG, l, ga_ulong, L, ga_long, l)
#ifdef ga_f64_to_bits
GA_FLOAT_ATOMICS(GLOBAL_MEM, g, ga_ulong, L, ga_double, d, ga_f64_to_bits, ga_f64_from_bits)
GA_FLOAT_ATOMICS(LOCAL_MEM_ARG, l, ga_ulong, L, ga_double, d, ga_f64_to_bits, ga_f64_from_bits)
#endif
#endif

// A backend defines these itself where its hardware adds floats.
#ifndef atom_add_fg
#define atom_add_fg ga_add_by_swapping_fg
#endif
#ifndef atom_add_fl
#define atom_add_fl ga_add_by_swapping_fl
#endif
#ifndef atom_add_dg
#define atom_add_dg ga_add_by_swapping_dg
#endif
#ifndef atom_add_dl
#define atom_add_dl ga_add_by_swapping_dl
#endif
