//! Whether a probe holds, as `shader_runner` decides it.
//!
//! A probe is held against [`Range`]s, so the same rules serve the reference, which knows a result
//! only to within a range, and a GPU, whose results are ranges of one value.

use crate::ir::Scalar;
use crate::program::BlockKind;
use crate::reference::Range;
use crate::script::{Probe, Region, Size};
use crate::shader_test::Comparison;

/// A depth must be off by less than this.
const DEPTH_TOLERANCE: f32 = 0.01;

/// The results that a probe looks at. Each is `None` if there is no such place.
pub trait Results {
    /// A pixel of the first colour attachment, read as this type.
    fn pixel(&self, position: [u32; 2], scalar: Scalar) -> Option<[Range; 4]>;

    /// The depth of a pixel of the window.
    fn depth(&self, position: [u32; 2]) -> Option<Range>;

    /// A word of a buffer, read as this type.
    fn word(&self, kind: BlockKind, binding: u32, index: usize, scalar: Scalar) -> Option<Range>;
}

/// What the ranges say about a probe, from the best to the worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Judgement {
    /// Every allowed value passes.
    Holds,
    /// Some pass and some fail.
    Undecided,
    /// No allowed value passes.
    Fails,
}

impl From<bool> for Judgement {
    fn from(holds: bool) -> Self {
        if holds { Self::Holds } else { Self::Fails }
    }
}

/// The worst that a probe met.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Finding {
    /// Whether it holds. One that reads what is not there fails.
    pub judgement: Judgement,
    /// For a probe of colours, the first pixel that fails.
    pub pixel: Option<[u32; 2]>,
}

impl Probe {
    /// Holds it against some results. `size` is the framebuffer's, and `tolerance` that of each
    /// channel of a colour.
    pub fn judge(&self, results: &impl Results, size: Size, tolerance: [f32; 4]) -> Finding {
        let judgement = match *self {
            Self::Colour {
                region,
                expected,
                alpha,
            } => {
                let channel = |at: usize, range| near(range, expected[at], tolerance[at]);
                let channels = 3 + usize::from(alpha);
                return judge_pixels(
                    results,
                    region.resolve(size),
                    Scalar::Float,
                    channels,
                    channel,
                );
            }
            Self::Integers { rect, expected } => {
                let channel = |at: usize, range| {
                    compared(
                        range,
                        Scalar::Int,
                        Comparison::Equal,
                        expected[at].cast_unsigned(),
                    )
                };
                return judge_pixels(
                    results,
                    Region::RelativeRect(rect).resolve(size),
                    Scalar::Int,
                    4,
                    channel,
                );
            }
            Self::Depth { x, y, expected } => results
                .depth([x, y])
                .map(|depth| near(depth, expected, DEPTH_TOLERANCE.next_down())),
            Self::Word {
                kind,
                binding,
                offset,
                scalar,
                comparison,
                expected,
            } => {
                let word = results.word(kind, binding, offset as usize / 4, scalar);
                word.map(|word| compared(word, scalar, comparison, expected))
            }
        };
        Finding {
            judgement: judgement.unwrap_or(Judgement::Fails),
            pixel: None,
        }
    }
}

fn judge_pixels(
    results: &impl Results,
    rectangle: [u32; 4],
    scalar: Scalar,
    channels: usize,
    judge: impl Fn(usize, Range) -> Judgement,
) -> Finding {
    let [left, bottom, width, height] = rectangle;
    let mut worst = None;
    for y in bottom..bottom.saturating_add(height) {
        for x in left..left.saturating_add(width) {
            let judgement = match results.pixel([x, y], scalar) {
                Some(pixel) => (0..channels).map(|at| judge(at, pixel[at])).max(),
                None => Some(Judgement::Fails),
            };
            if judgement == Some(Judgement::Fails) {
                return Finding {
                    judgement: Judgement::Fails,
                    pixel: Some([x, y]),
                };
            }
            worst = worst.max(judgement);
        }
    }
    Finding {
        judgement: worst.unwrap_or(Judgement::Undecided),
        pixel: None,
    }
}

fn near(range: Range, expected: f32, tolerance: f32) -> Judgement {
    match range {
        Range::Bits(bits) => ((f32::from_bits(bits) - expected).abs() <= tolerance).into(),
        Range::Float { low, high }
            if expected - low <= tolerance && high - expected <= tolerance =>
        {
            Judgement::Holds
        }
        Range::Float { low, high } if low - expected > tolerance || expected - high > tolerance => {
            Judgement::Fails
        }
        _ => Judgement::Undecided,
    }
}

fn compared(word: Range, scalar: Scalar, comparison: Comparison, expected: u32) -> Judgement {
    match (word, scalar) {
        (Range::Bits(bits), Scalar::Int) => comparison
            .holds(expected.cast_signed(), bits.cast_signed())
            .into(),
        (Range::Bits(bits), Scalar::Float) => comparison
            .holds(f32::from_bits(expected), f32::from_bits(bits))
            .into(),
        (Range::Bits(bits), _) => comparison.holds(expected, bits).into(),
        (Range::Float { low, high }, Scalar::Float) => {
            let expected = f32::from_bits(expected);
            let nearest = expected.max(low).min(high);
            let outcomes = [low, nearest, high].map(|seen| comparison.holds(expected, seen));
            if outcomes == [outcomes[0]; 3] {
                outcomes[0].into()
            } else {
                Judgement::Undecided
            }
        }
        _ => Judgement::Undecided,
    }
}
