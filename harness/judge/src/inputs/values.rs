//! The numbers that one input gets.
//!
//! Floats are multiples of 1/64. Their sums and first products are exact, even in 16 bits, which
//! keeps the reference's ranges narrow.

use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use shadersim_glsl::Program;
use shadersim_glsl::ir::{BinaryOp, Expression, Scalar, Statement, walk};
use shadersim_glsl::program::Shape;

/// The denominator of every float.
pub(super) const STEPS: f32 = 64.0;
/// Larger constants stand for infinity, and would only overflow.
const LARGEST_THRESHOLD: f32 = 1024.0;

/// All that decides the values of one uniform, attribute, texture or buffer.
#[derive(Clone)]
pub(super) struct Gene {
    pub seed: u64,
    /// Absent if it follows from the seed.
    style: Option<Style>,
    pub tweaks: Vec<Tweak>,
}

impl Gene {
    /// Plain values are small and positive. Most shaders are well defined on those.
    pub const fn new(seed: u64, is_plain: bool) -> Self {
        Self {
            seed,
            style: if is_plain { Some(Style::Plain) } else { None },
            tweaks: Vec::new(),
        }
    }

    pub fn in_style(seed: u64, style: Style) -> Self {
        Self {
            seed,
            style: Some(style),
            tweaks: Vec::new(),
        }
    }
}

/// One word of a uniform or of a block's member that is set on purpose.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Tweak {
    pub word: usize,
    pub bits: u32,
}

/// The constants with which a program compares. Inputs near them take the other side of its
/// branches.
#[derive(Default)]
pub(super) struct Thresholds {
    floats: Vec<f32>,
    integers: Vec<u32>,
}

impl Thresholds {
    pub fn of(program: &Program) -> Self {
        let mut thresholds = Self::default();
        for shader in program.shaders() {
            let mut constants = vec![None; shader.values.len()];
            walk(&shader.body, &mut |statement| match *statement {
                Statement::Let(id, Expression::Constant(bits)) => {
                    constants[id.0 as usize] = Some(bits[0]);
                }
                Statement::Let(_, Expression::Binary(op, a, b))
                    if op.is_comparison() || op == BinaryOp::And =>
                {
                    let constant = constants[a.0 as usize].or(constants[b.0 as usize]);
                    if let Some(bits) = constant {
                        thresholds.add(shader.value(a).ty.scalar, bits);
                    }
                }
                _ => {}
            });
        }
        thresholds
    }

    fn add(&mut self, scalar: Scalar, bits: u32) {
        match scalar {
            Scalar::Float if f32::from_bits(bits).abs() <= LARGEST_THRESHOLD => {
                self.floats.push(f32::from_bits(bits));
            }
            Scalar::Int | Scalar::Uint => self.integers.push(bits),
            _ => {}
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Style {
    Plain,
    Signed,
    Small,
    Large,
    /// Flags, counts and indices.
    Whole,
    NearThreshold,
    /// Words in which any bit may be set.
    Bits,
    /// Each number in a style of its own, for vectors that pack unrelated ones.
    Mixed,
    /// The stops of a gradient, and counts of a dozen or so.
    Rising,
}

impl Style {
    const USUAL: [Self; 9] = {
        use Style::*;
        [
            Plain,
            Plain,
            Signed,
            Signed,
            Small,
            Large,
            Whole,
            NearThreshold,
            NearThreshold,
        ]
    };

    fn usual(random: &mut ChaCha8Rng) -> Self {
        Self::USUAL[random.random_range(0..Self::USUAL.len() as u32) as usize]
    }

    pub fn draw(random: &mut ChaCha8Rng) -> Self {
        match random.random_range(0..16) {
            0..4 => Self::Mixed,
            4..6 => Self::Signed,
            6 => Self::Rising,
            _ => Self::usual(random),
        }
    }
}

/// The stream of one gene's values.
pub(super) struct Values<'a> {
    pub random: ChaCha8Rng,
    style: Style,
    last_float: f32,
    tweaks: &'a [Tweak],
    thresholds: &'a Thresholds,
}

impl<'a> Values<'a> {
    pub fn new(gene: &'a Gene, thresholds: &'a Thresholds) -> Self {
        let mut random = ChaCha8Rng::seed_from_u64(gene.seed);
        let style = gene.style.unwrap_or_else(|| Style::usual(&mut random));
        Self {
            random,
            style,
            last_float: 0.0,
            tweaks: &gene.tweaks,
            thresholds,
        }
    }

    fn next_style(&mut self) -> Style {
        if self.style == Style::Mixed {
            Style::usual(&mut self.random)
        } else {
            self.style
        }
    }

    pub fn is_plain(&self) -> bool {
        self.style == Style::Plain
    }

    /// From `low` to `high` sixty-fourths.
    pub fn steps(&mut self, low: i32, high: i32) -> f32 {
        self.random.random_range(low..=high) as f32 / STEPS
    }

    /// Never zero, which would hide the other factor of a product.
    pub fn signed_steps(&mut self, most: i32) -> f32 {
        self.steps(1, most) * if self.random.random() { 1.0 } else { -1.0 }
    }

    pub fn float(&mut self) -> f32 {
        match self.next_style() {
            Style::Plain | Style::Bits | Style::Mixed => self.steps(6, 63),
            Style::Signed => self.signed_steps(64),
            Style::Rising => {
                self.last_float = self.last_float % 2.0 + self.steps(1, 8);
                self.last_float
            }
            Style::Small => self.steps(1, 12),
            Style::Large => self.steps(64, 256),
            Style::Whole => self.random.random_range(0..=2) as f32,
            Style::NearThreshold => {
                let threshold = self
                    .thresholds
                    .floats
                    .choose(&mut self.random)
                    .copied()
                    .unwrap_or(0.0);
                let offset = if self.random.random() {
                    0.0
                } else {
                    self.signed_steps(16)
                };
                (threshold * STEPS).round() / STEPS + offset
            }
        }
    }

    fn integer(&mut self, scalar: Scalar) -> u32 {
        match self.next_style() {
            Style::Plain | Style::Mixed => self.random.random_range(0..=3),
            // Zero often switches a whole feature off.
            Style::Bits if self.random.random_ratio(1, 6) => 0,
            Style::Bits => self.random.random(),
            Style::Rising => self.random.random_range(4..=17),
            Style::Signed if scalar == Scalar::Int => {
                self.random.random_range(-8..=8i32).cast_unsigned()
            }
            Style::Signed => self.random.random(),
            Style::Small | Style::Whole => self.random.random_range(0..=1),
            Style::Large => self.random.random_range(0..=255),
            Style::NearThreshold => self
                .thresholds
                .integers
                .choose(&mut self.random)
                .copied()
                .unwrap_or(0),
        }
    }

    pub fn word(&mut self, scalar: Scalar) -> u32 {
        match scalar {
            Scalar::Float => self.float().to_bits(),
            Scalar::Bool => self.random.random::<bool>().into(),
            Scalar::Int | Scalar::Uint => self.integer(scalar),
        }
    }

    pub fn vector(&mut self) -> [f32; 4] {
        [(); 4].map(|()| self.float())
    }

    /// Four bytes, as GL reads them from a texture.
    pub fn colour(&mut self) -> [f32; 4] {
        [(); 4].map(|()| f32::from(self.random.random_range(16..=255u8)) / 255.0)
    }

    /// One entry of a matrix that keeps a triangle in view: near the identity, with little depth
    /// and less perspective.
    fn transform(&mut self, column: u32, row: u32) -> f32 {
        match (column, row) {
            (3, 3) => 1.0,
            (2, 2) => self.steps(16, 40),
            _ if column == row => self.steps(48, 80),
            (_, 3) | (3, _) => self.signed_steps(4),
            _ => self.signed_steps(12),
        }
    }

    /// A matrix of such entries, column by column.
    pub fn transform_matrix(&mut self, shape: Shape) -> Vec<f32> {
        let rows = u32::from(shape.column.lanes);
        (0..shape.components() as u32)
            .map(|index| self.transform(index / rows, index % rows))
            .collect()
    }

    /// The words of each element of a uniform.
    pub fn elements(&mut self, shape: Shape, length: u32) -> Vec<Vec<u32>> {
        let columns = u32::from(shape.columns);
        let rows = u32::from(shape.column.lanes);
        let scalar = shape.column.scalar;
        // Translators from HLSL write a matrix as an array of vectors.
        let is_rows = scalar == Scalar::Float && rows == 4 && length >= 3 && self.random.random();
        let is_transform = (columns > 1 || is_rows) && self.is_plain();
        let mut word = |element: u32, index: u32| match columns {
            _ if !is_transform => self.word(scalar),
            1 => self
                .transform(
                    element % if length.is_multiple_of(4) { 4 } else { 3 },
                    index,
                )
                .to_bits(),
            _ => self.transform(index / rows, index % rows).to_bits(),
        };
        let mut elements: Vec<Vec<u32>> = (0..length)
            .map(|element| {
                (0..columns * rows)
                    .map(|index| word(element, index))
                    .collect()
            })
            .collect();
        for tweak in self.tweaks {
            if let Some(word) = elements.iter_mut().flatten().nth(tweak.word) {
                *word = tweak.bits;
            }
        }
        elements
    }
}
