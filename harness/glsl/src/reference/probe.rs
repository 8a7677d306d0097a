//! Holds a probe against the ranges.

use super::number::Lane;
use super::{Range, Reference};
use crate::ir::Scalar;
use crate::script::{Probe, Rectangle, Region};
use crate::shader_test::Comparison;

/// `shader_runner`'s tolerance for depths.
const DEPTH_TOLERANCE: f32 = 0.01;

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

fn near(range: Range, expected: f32, tolerance: f32) -> Judgement {
    match range {
        Range::Float { low, high } if expected - low <= tolerance && high - expected <= tolerance => Judgement::Holds,
        Range::Float { low, high } if low - expected > tolerance || expected - high > tolerance => Judgement::Fails,
        _ => Judgement::Undecided,
    }
}

fn compared(word: Lane, scalar: Scalar, comparison: Comparison, expected: u32) -> Judgement {
    match (word.range(scalar), scalar) {
        (Range::Bits(bits), Scalar::Int) => comparison.holds(expected.cast_signed(), bits.cast_signed()).into(),
        (Range::Bits(bits), _) => comparison.holds(expected, bits).into(),
        (Range::Float { low, high }, Scalar::Float) => {
            let expected = f32::from_bits(expected);
            let outcomes = [low, expected.max(low).min(high), high].map(|seen| comparison.holds(expected, seen));
            if outcomes == [outcomes[0]; 3] { outcomes[0].into() } else { Judgement::Undecided }
        }
        _ => Judgement::Undecided,
    }
}

impl Reference<'_> {
    /// Whether a probe would pass now. One that reads what is not there fails.
    pub fn judge(&self, probe: &Probe) -> Judgement {
        let size = self.state.framebuffer_size();
        match *probe {
            Probe::Colour { region, expected, alpha } => self.judge_pixels(region.resolve(size), |pixel| {
                let channel = |at: usize| near(pixel[at].range(Scalar::Float), expected[at], self.state.tolerance[at]);
                (0..3 + usize::from(alpha)).map(channel).max()
            }),
            Probe::Integers { rect, expected } => {
                self.judge_pixels(Region::RelativeRect(rect).resolve(size), |pixel| {
                    let channel =
                        |at: usize| compared(pixel[at], Scalar::Int, Comparison::Equal, expected[at].cast_unsigned());
                    (0..4).map(channel).max()
                })
            }
            Probe::Depth { x, y, expected } => {
                let (width, depths) = (self.state.window.0, self.memory.area(self.resources.depths));
                let depth = depths.get(y as usize * width as usize + x as usize).filter(|_| x < width);
                depth.map_or(Judgement::Fails, |depth| near(depth.range(Scalar::Float), expected, DEPTH_TOLERANCE))
            }
            Probe::Word { kind, binding, offset, scalar, comparison, expected } => {
                let area = self.resources.buffers.get(&(kind, binding));
                let word = area.and_then(|&area| self.memory.area(area).get(offset as usize / 4));
                word.map_or(Judgement::Fails, |&word| compared(word, scalar, comparison, expected))
            }
        }
    }

    fn judge_pixels(
        &self,
        [x, y, width, height]: Rectangle<u32>,
        judge: impl Fn([Lane; 4]) -> Option<Judgement>,
    ) -> Judgement {
        let (size, attachment) = (self.state.framebuffer_size(), self.resources.attachments(&self.state)[0]);
        if x.saturating_add(width) > size.0 || y.saturating_add(height) > size.1 {
            return Judgement::Fails;
        }
        let places = (y..y + height).flat_map(|y| (x..x + width).map(move |x| (x, y)));
        places.filter_map(|(x, y)| judge(attachment.pixel(x, y, &self.memory))).max().unwrap_or(Judgement::Undecided)
    }
}
