//! Run-time choice of SIMD instructions, for loops that the compiler vectorises.

/// Compiles a function once for each SIMD level, and picks one at run time. Only what is inlined into it benefits.
macro_rules! with_simd {
    ($function:item) => {
        #[multiversion::multiversion(targets("x86_64+avx512f+avx512bw+avx512dq+avx512vl", "x86_64+avx2"))]
        $function
    };
}
pub(crate) use with_simd;

/// A whole number below 2^22 in magnitude, as an integer. `as` would saturate, which does not vectorise.
#[inline(always)]
pub(crate) fn small_integer(whole: f32) -> i32 {
    // Its last mantissa bit is worth 1.
    const SHIFTER: f32 = (3 << 22) as f32;
    (whole + SHIFTER).to_bits().wrapping_sub(SHIFTER.to_bits()).cast_signed()
}
