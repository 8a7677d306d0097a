//! Which pixels a primitive covers, a quad at a time.

use std::ops::{Range, RangeInclusive};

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
    /// So many quads side by side that are covered alike, from this one on.
    #[inline]
    pub fn repeated_rightwards(self, count: usize) -> impl Iterator<Item = Self> {
        (0..count as u32).map(move |pair| Self {
            x: self.x + 2 * pair,
            ..self
        })
    }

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
    pub fn quads(&self, scissor: &Rect) -> Quads<'_> {
        self.quads_sampled_at(scissor, [0.5; 2])
    }

    /// The pixels inside the scissor that it may touch.
    pub fn area(&self, scissor: &Rect) -> Rect {
        self.bounds.intersect(scissor)
    }

    /// The same as [`Primitive::quads`], for a sample that lies at `offset` from its pixel's
    /// corner.
    pub fn quads_sampled_at(&self, scissor: &Rect, offset: [f64; 2]) -> Quads<'_> {
        let area = self.area(scissor);
        Quads {
            primitive: self,
            next_row: if area.is_empty() {
                area.y.end
            } else {
                area.y.start & !1
            },
            area,
            offset,
            row: QuadRow::default(),
        }
    }

    /// Whether the depth at the centre of every pixel that it may touch lies in a range.
    pub fn has_depths_within(&self, scissor: &Rect, range: RangeInclusive<f32>) -> bool {
        let Rect { x, y } = self.area(scissor);
        let ends =
            |pixels: Range<u32>| [f64::from(pixels.start) + 0.5, f64::from(pixels.end) - 0.5];
        let rows = ends(y);
        // Rounding keeps the order of depths, so the extremes are at the corners.
        let is_within = |x| rows.iter().all(|&y| range.contains(&self.depth([x, y])));
        ends(x).into_iter().all(is_within)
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

/// The quads of a primitive that have a covered pixel, row by row.
pub struct Quads<'a> {
    primitive: &'a Primitive,
    area: Rect,
    offset: [f64; 2],
    row: QuadRow,
    next_row: u32,
}

/// What is left of two rows of pixels.
#[derive(Default)]
struct QuadRow {
    y: u32,
    /// The covered pixels of each.
    spans: [Range<u32>; 2],
    /// The quads still to come, by half their column.
    pairs: Range<u32>,
    /// The quads that are covered whole.
    whole: Range<u32>,
}

impl QuadRow {
    fn new(y: u32, spans: [Range<u32>; 2]) -> Self {
        let [upper, lower] = &spans;
        let columns = match (upper.is_empty(), lower.is_empty()) {
            (true, _) => lower.clone(),
            (_, true) => upper.clone(),
            _ => upper.start.min(lower.start)..upper.end.max(lower.end),
        };
        Self {
            y,
            pairs: columns.start / 2..columns.end.div_ceil(2),
            whole: upper.start.max(lower.start).div_ceil(2)..upper.end.min(lower.end) / 2,
            spans,
        }
    }

    #[inline(always)]
    fn quad(&self, pair: u32) -> Quad {
        let x = 2 * pair;
        let covered = |span: &Range<u32>| {
            u8::from(span.contains(&x)) | u8::from(span.contains(&(x + 1))) << 1
        };
        let coverage = if self.whole.contains(&pair) {
            0xf
        } else {
            covered(&self.spans[0]) | covered(&self.spans[1]) << 2
        };
        Quad {
            x,
            y: self.y,
            coverage,
        }
    }
}

impl Quads<'_> {
    /// The next quad with a covered pixel, which stays the next.
    pub fn peek(&mut self) -> Option<Quad> {
        let quad = self.next()?;
        self.row.pairs.start -= 1;
        Some(quad)
    }

    /// How many quads from the next one on lie side by side and are covered whole.
    pub fn whole_ahead(&self) -> usize {
        let QuadRow { pairs, whole, .. } = &self.row;
        if whole.contains(&pairs.start) {
            (whole.end - pairs.start) as usize
        } else {
            0
        }
    }

    /// Passes over some of those, or over the one quad of [`Self::peek`].
    pub fn pass_over(&mut self, count: usize) {
        self.row.pairs.start += count as u32;
    }

    /// Adds the next quads to a list, until that has `length` or there are no more.
    pub fn fill(&mut self, quads: &mut Vec<Quad>, length: usize) {
        while quads.len() < length
            && let Some(first) = self.peek()
        {
            let count = self.whole_ahead().clamp(1, length - quads.len());
            quads.extend(first.repeated_rightwards(count));
            self.pass_over(count);
        }
    }

    fn start_row(&mut self) -> Option<()> {
        let y = Some(self.next_row).filter(|&y| y < self.area.y.end)?;
        let span = |row| self.primitive.span(&self.area, row, self.offset);
        self.row = QuadRow::new(y, [span(y), span(y + 1)]);
        self.next_row += 2;
        Some(())
    }
}

impl Iterator for Quads<'_> {
    type Item = Quad;

    #[inline]
    fn next(&mut self) -> Option<Quad> {
        loop {
            match self.row.pairs.next().map(|pair| self.row.quad(pair)) {
                Some(quad) if quad.coverage != 0 => return Some(quad),
                Some(_) => {}
                None => self.start_row()?,
            }
        }
    }
}
