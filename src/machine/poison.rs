//! What a shader reads from state that nothing wrote.
//!
//! On a board such state holds whatever was there before, which is often zero, and a register
//! allocator's bugs hide behind zeros. So both cores mark it as *poison*, follow the mark through
//! arithmetic and memory, and report it where it reaches an output, an address or a branch. The
//! mark is only a suspicion, since GLSL may leave a value undefined. So poison also has conspicuous
//! bits, and using them shows as a wrong result.

/// The bits of poison on an Adreno. They are unlike zero as an integer, a float or two halves.
pub const BITS: u32 = 0xdead_beef;

/// The value of poison on the Mali-400. A colour clamps it to neither 0 nor 1.
pub const FP16_VALUE: f32 = 0.718_75;
