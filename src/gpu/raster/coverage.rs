//! Which pixels a primitive covers, a quad at a time.

use std::ops::Range;

use super::Primitive;

/// A rectangle of pixels.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Rect {
    /// Its columns.
    pub x: Range<u32>,
    /// Its rows.
    pub y: Range<u32>,
}

impl Rect {
    /// The pixels in both rectangles.
    pub fn intersect(&self, other: &Rect) -> Rect {
        let both = |a: &Range<u32>, b: &Range<u32>| a.start.max(b.start)..a.end.min(b.end);
        Rect {
            x: both(&self.x, &other.x),
            y: both(&self.y, &other.y),
        }
    }

    /// Whether it holds no pixel.
    pub fn is_empty(&self) -> bool {
        self.x.is_empty() || self.y.is_empty()
    }
}

/// 2x2 pixels at even coordinates. Its lanes are (x, y), (x + 1, y), (x, y + 1) and (x + 1, y + 1).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Quad {
    /// The column of lane 0.
    pub x: u32,
    /// The row of lane 0.
    pub y: u32,
    /// One bit for each lane that is covered. The others are helpers.
    pub coverage: u8,
}

impl Quad {
    /// The column and row of a lane.
    #[inline]
    pub fn pixel(self, lane: usize) -> [u32; 2] {
        [self.x + (lane as u32 & 1), self.y + (lane as u32 >> 1 & 1)]
    }

    /// The window position of the centre of a lane's pixel.
    #[inline]
    pub fn center(self, lane: usize) -> [f64; 2] {
        self.pixel(lane)
            .map(|coordinate| f64::from(coordinate) + 0.5)
    }

    /// Whether the primitive covers a lane.
    #[inline]
    pub fn covers(self, lane: usize) -> bool {
        self.coverage >> lane & 1 == 1
    }
}

impl Primitive {
    /// Every quad with a covered pixel inside the scissor, row by row.
    pub fn quads(&self, scissor: &Rect) -> impl Iterator<Item = Quad> + use<'_> {
        self.quads_sampled_at(scissor, [0.5; 2])
    }

    /// The pixels inside the scissor that it may touch.
    pub fn area(&self, scissor: &Rect) -> Rect {
        self.bounds.intersect(scissor)
    }

    /// The same as [`Primitive::quads`], for a sample that lies at `offset` from its pixel's
    /// corner.
    pub fn quads_sampled_at(
        &self,
        scissor: &Rect,
        offset: [f64; 2],
    ) -> impl Iterator<Item = Quad> + use<'_> {
        let area = self.area(scissor);
        let rows = if area.is_empty() {
            0..0
        } else {
            area.y.start & !1..area.y.end
        };
        rows.step_by(2).flat_map(move |y| {
            let [upper, lower] = [y, y + 1].map(|row| self.span(&area, row, offset));
            let columns = match (upper.is_empty(), lower.is_empty()) {
                (true, _) => lower.clone(),
                (_, true) => upper.clone(),
                _ => upper.start.min(lower.start)..upper.end.max(lower.end),
            };
            (columns.start / 2..columns.end.div_ceil(2)).filter_map(move |pair| {
                let x = 2 * pair;
                let covered = |span: &Range<u32>| {
                    u8::from(span.contains(&x)) | u8::from(span.contains(&(x + 1))) << 1
                };
                let coverage = covered(&upper) | covered(&lower) << 2;
                (coverage != 0).then_some(Quad { x, y, coverage })
            })
        })
    }

    fn span(&self, area: &Rect, row: u32, offset: [f64; 2]) -> Range<u32> {
        let pixels = if area.y.contains(&row) {
            area.x.clone()
        } else {
            0..0
        };
        self.boundaries.iter().fold(pixels, |pixels, boundary| {
            boundary.narrow(pixels, row, offset)
        })
    }
}
