//! The alpha, depth and stencil tests, as OpenGL defines them.

use crate::machine::Compare;
use crate::machine::format::{saturate, unorm8};

/// The unit of a polygon offset, in a buffer of 24 bits or more. A depth is an `f32` until it is
/// stored, so only two steps of such a buffer are sure to show.
pub const OFFSET_UNIT: f32 = 1.0 / (1 << 23) as f32;

/// What a test's outcome does to the stencil value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum StencilOp {
    Keep,
    Zero,
    Replace,
    IncrementClamp,
    DecrementClamp,
    Invert,
    IncrementWrap,
    DecrementWrap,
}

/// The stencil test for one facing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct StencilTest {
    /// Compares the reference with the stored value.
    pub compare: Compare,
    /// The value to compare, and to store on `Replace`.
    pub reference: u8,
    /// The bits that are compared.
    pub compare_mask: u8,
    /// The bits that may change.
    pub write_mask: u8,
    /// Applied when the stencil test fails.
    pub on_fail: StencilOp,
    /// Applied when only the depth test fails.
    pub on_depth_fail: StencilOp,
    /// Applied when both pass.
    pub on_pass: StencilOp,
}

impl StencilTest {
    /// Updates the stored value, and tells whether the fragment survives both tests.
    pub fn apply(&self, depth_passes: bool, stored: &mut u8) -> bool {
        let passes = self.compare.holds(
            self.reference & self.compare_mask,
            *stored & self.compare_mask,
        );
        let operation = match (passes, depth_passes) {
            (false, _) => self.on_fail,
            (true, false) => self.on_depth_fail,
            (true, true) => self.on_pass,
        };
        let new = match operation {
            StencilOp::Keep => *stored,
            StencilOp::Zero => 0,
            StencilOp::Replace => self.reference,
            StencilOp::IncrementClamp => stored.saturating_add(1),
            StencilOp::DecrementClamp => stored.saturating_sub(1),
            StencilOp::Invert => !*stored,
            StencilOp::IncrementWrap => stored.wrapping_add(1),
            StencilOp::DecrementWrap => stored.wrapping_sub(1),
        };
        *stored = *stored & !self.write_mask | new & self.write_mask;
        passes && depth_passes
    }
}

/// Both tests, for the fragments of one primitive.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DepthStencilTest {
    /// `Always` turns the depth test off.
    pub compare: Compare,
    /// Whether a surviving fragment stores its depth.
    pub write_depth: bool,
    /// The stencil test for the primitive's facing, if it is on.
    pub stencil: Option<StencilTest>,
}

impl DepthStencilTest {
    /// Tests one fragment and updates what is stored. `depth` is already rounded as the buffer
    /// rounds.
    #[inline]
    pub fn apply<T: PartialOrd + Copy>(
        &self,
        depth: T,
        stored_depth: &mut T,
        stored_stencil: &mut u8,
    ) -> bool {
        let depth_passes = self.compare.holds(depth, *stored_depth);
        let survives = self.stencil.map_or(depth_passes, |stencil| {
            stencil.apply(depth_passes, stored_stencil)
        });
        if survives && self.write_depth {
            *stored_depth = depth;
        }
        survives
    }
}

/// A test of colour 0's alpha, at a precision of eight bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub struct AlphaTest {
    pub compare: Compare,
    pub reference: u8,
}

impl AlphaTest {
    /// Whether a fragment with this alpha stays.
    pub fn passes(self, alpha: f32) -> bool {
        self.compare.holds(unorm8(alpha), self.reference)
    }
}

/// A depth as a buffer whose largest value is `most` holds it.
#[inline]
pub fn quantised(depth: f32, most: u32) -> u32 {
    (f64::from(saturate(depth)) * f64::from(most) + 0.5) as u32
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_bits_of_a_comparison_mean_less_equal_and_greater() {
        for bits in 0..8 {
            let outcomes = [0, 1, 2].map(|new| Compare::from_bits(bits).holds(new, 1));
            assert_eq!(outcomes, [0, 1, 2].map(|bit| bits >> bit & 1 == 1));
        }
    }

    #[test]
    fn each_outcome_has_its_own_stencil_operation() {
        let stencil = StencilTest {
            compare: Compare::Equal,
            reference: 0x15,
            compare_mask: 0x0f,
            write_mask: 0x7f,
            on_fail: StencilOp::Invert,
            on_depth_fail: StencilOp::IncrementWrap,
            on_pass: StencilOp::Replace,
        };
        let test = DepthStencilTest {
            compare: Compare::Less,
            write_depth: true,
            stencil: Some(stencil),
        };
        let run = |depth, mut stencil| {
            let mut stored = 5;
            (
                test.apply(depth, &mut stored, &mut stencil),
                stored,
                stencil,
            )
        };
        assert_eq!(run(4, 0x85), (true, 4, 0x95));
        assert_eq!(run(5, 0x05), (false, 5, 0x06));
        assert_eq!(run(4, 0x00), (false, 5, 0x7f));
    }
}
