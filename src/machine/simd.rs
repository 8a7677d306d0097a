//! Run-time choice of SIMD instructions, for loops that the compiler vectorises.

/// Compiles a function once for each SIMD level, and picks one at run time. Only what is inlined
/// into it benefits.
macro_rules! with_simd {
    ($function:item) => {
        #[multiversion::multiversion(targets(
            "x86_64+avx512f+avx512bw+avx512dq+avx512vl",
            "x86_64+avx2"
        ))]
        $function
    };
}
pub(crate) use with_simd;

/// A whole number below 2^22 in magnitude, as an integer. `as` would saturate, which does not
/// vectorise.
#[inline(always)]
pub(crate) fn small_integer(whole: f32) -> i32 {
    // Its last mantissa bit is worth 1.
    const SHIFTER: f32 = (3 << 22) as f32;
    (whole + SHIFTER)
        .to_bits()
        .wrapping_sub(SHIFTER.to_bits())
        .cast_signed()
}

/// Masks are handled in words of this many lanes.
pub(crate) const WORD_LANES: usize = u32::BITS as usize;

/// `old`, with a function of the old and the new value in the lanes of `mask`.
///
/// The arrays are taken by value and joined with bit operations. Given references and an `if`, the
/// compiler may choose between two addresses, a lane at a time.
#[inline(always)]
pub(crate) fn select(
    mask: u32,
    mut old: [u32; WORD_LANES],
    new: [u32; WORD_LANES],
    function: impl Fn(u32, u32) -> u32,
) -> [u32; WORD_LANES] {
    for lane in 0..WORD_LANES {
        let taken =
            ((mask << (WORD_LANES - 1 - lane)).cast_signed() >> (WORD_LANES - 1)).cast_unsigned();
        old[lane] ^= (old[lane] ^ function(old[lane], new[lane])) & taken;
    }
    old
}
