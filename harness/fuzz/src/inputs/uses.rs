//! What a program does with its inputs, as far as one pass over its text shows.
//!
//! Chance seldom opens a branch such as `if (mode == 7)`, and small numbers set none of the high bits of a word of
//! flags. So each input is followed through copies and conversions to where it is compared with a constant or taken
//! apart. The pass ignores control flow, so what it finds is a hint and no more.

use std::collections::{BTreeMap, BTreeSet};

use shadersim_glsl::Program;
use shadersim_glsl::ir::{
    Address, BinaryOp, Builtin, Expression, Lod, Scalar, Shader, Statement, Storage, UnaryOp, ValueId, VariableId, walk,
};

use super::values::{Style, Tweak};

/// How far to either side of its constant a float is set.
const MARGIN: f64 = 0.25;

/// A value for one word of one gene, which may open a branch.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Key {
    pub gene: usize,
    pub tweak: Tweak,
}

#[derive(Default)]
pub(super) struct Uses {
    pub keys: BTreeSet<Key>,
    /// The genes whose integers are masked or shifted, with the style that fills their bits.
    pub styles: BTreeMap<usize, Style>,
    /// The genes that are indexed by a variable.
    pub tables: BTreeSet<usize>,
    /// The number of statements.
    pub size: u64,
    /// By axis: whether a result depends on the work group's place or on the number of groups.
    pub group_axes: [bool; 3],
    /// Whether the program chooses or asks for a texture's level.
    pub chooses_levels: bool,
}

/// What one lane of a value is a copy of.
#[derive(Clone, Copy)]
enum Origin {
    Constant(f64),
    Word { gene: usize, word: usize, scalar: Scalar },
    Group { axis: usize },
}

type Lanes = [Option<Origin>; 4];

struct Pass<'a> {
    program: &'a Program,
    shader: &'a Shader,
    values: Vec<Lanes>,
    /// By variable and element: what was last stored there.
    stored: BTreeMap<(VariableId, u32), Lanes>,
    uses: &'a mut Uses,
}

impl Uses {
    pub fn of(program: &Program) -> Self {
        let mut uses = Self::default();
        for shader in program.shaders() {
            let values = vec![[None; 4]; shader.values.len()];
            let mut pass = Pass { program, shader, values, stored: BTreeMap::new(), uses: &mut uses };
            walk(&shader.body, &mut |statement| pass.follow(statement));
        }
        uses
    }
}

impl Pass<'_> {
    fn lanes(&self, value: ValueId) -> Lanes {
        self.values[value.0 as usize]
    }

    fn origins(&self, value: ValueId) -> impl Iterator<Item = Option<Origin>> + use<> {
        self.lanes(value).into_iter().take(self.shader.value(value).ty.lanes.into())
    }

    fn follow(&mut self, statement: &Statement) {
        self.uses.size += 1;
        match *statement {
            Statement::Let(id, ref expression) => match self.copied(id, expression) {
                Some(lanes) => self.values[id.0 as usize] = lanes,
                None => {
                    self.note(expression);
                    statement.for_each_operand(|operand| self.consume(operand));
                }
            },
            Statement::Store { variable, element, mask, value }
                if self.shader.variable(variable).storage == Storage::Private =>
            {
                let lanes = self.lanes(value);
                let stored = self.stored.entry((variable, element.constant)).or_default();
                for lane in (0..4).filter(|lane| mask >> lane & 1 != 0) {
                    stored[lane] = lanes[lane];
                }
            }
            _ => statement.for_each_operand(|operand| self.consume(operand)),
        }
    }

    /// The origins of an expression that computes nothing.
    fn copied(&mut self, id: ValueId, expression: &Expression) -> Option<Lanes> {
        let scalar = self.shader.value(id).ty.scalar;
        Some(match *expression {
            Expression::Constant(bits) => bits.map(|bits| Some(Origin::Constant(number(scalar, bits)))),
            Expression::Swizzle(of, lanes) => lanes.map(|lane| self.lanes(of)[usize::from(lane) % 4]),
            Expression::Unary(UnaryOp::Convert, of) => self.lanes(of),
            Expression::Compose(ref parts) => {
                let mut origins = parts.iter().flat_map(|&part| self.origins(part));
                [(); 4].map(|()| origins.next().flatten())
            }
            Expression::Load { variable, element } => {
                let lanes = self.loaded(variable, element.constant).unwrap_or_default();
                self.note_index(expression, lanes)
            }
            Expression::LoadBuffer(address) => {
                let lanes = self.loaded_from_block(address).unwrap_or_default();
                self.note_index(expression, lanes)
            }
            _ => return None,
        })
    }

    /// Takes note of the index of a load, if it has one, and passes on what it loads.
    fn note_index(&mut self, load: &Expression, lanes: Lanes) -> Lanes {
        load.for_each_operand(|index| {
            self.consume(index);
            if let Some(Origin::Word { gene, .. }) = lanes[0] {
                self.uses.tables.insert(gene);
            }
        });
        lanes
    }

    fn loaded(&self, variable: VariableId, element: u32) -> Option<Lanes> {
        match self.shader.variable(variable).storage {
            Storage::Builtin(Builtin::WorkGroupId | Builtin::GlobalInvocationId | Builtin::NumWorkGroups) => {
                Some([0, 1, 2, 3].map(|axis| (axis < 3).then_some(Origin::Group { axis })))
            }
            Storage::Uniform { first_slot } => {
                let slot = first_slot + element;
                let uniforms = &self.program.uniforms;
                let uniform =
                    uniforms.iter().filter(|uniform| uniform.slot <= slot).max_by_key(|uniform| uniform.slot)?;
                let gene = uniforms.iter().filter(|it| !it.name.starts_with("gl_")).position(|it| it == uniform)?;
                let column = uniform.shape.column;
                Some(words(gene, (slot - uniform.slot) as usize * usize::from(column.lanes), column.scalar))
            }
            _ => self.stored.get(&(variable, element)).copied(),
        }
    }

    fn loaded_from_block(&self, address: Address) -> Option<Lanes> {
        let (earlier, rest) = self.program.blocks.split_at_checked(address.block.constant as usize)?;
        let offset = address.offset.constant;
        let members = rest.first()?.members.iter().enumerate();
        let (index, member) = members.filter(|(_, it)| it.offset <= offset).max_by_key(|(_, it)| it.offset)?;
        let uniforms = self.program.uniforms.iter().filter(|uniform| !uniform.name.starts_with("gl_")).count();
        let gene = uniforms + earlier.iter().map(|block| block.members.len()).sum::<usize>() + index;
        let element = (offset - member.offset).checked_div(member.array_stride).unwrap_or(0);
        let lane = (offset - member.offset - element * member.array_stride) / 4;
        Some(words(gene, element as usize * member.shape.components() + lane as usize, member.shape.column.scalar))
    }

    fn consume(&mut self, value: ValueId) {
        for origin in self.origins(value) {
            if let Some(Origin::Group { axis }) = origin {
                self.uses.group_axes[axis] = true;
            }
        }
    }

    fn note(&mut self, expression: &Expression) {
        match *expression {
            Expression::Binary(op, a, b) if op.is_comparison() => {
                for (left, right) in self.origins(a).zip(self.origins(b)) {
                    self.add_keys(left, right);
                    self.add_keys(right, left);
                }
            }
            Expression::Binary(BinaryOp::And, a, b) => [a, b].into_iter().for_each(|value| self.take_apart(value)),
            Expression::Binary(BinaryOp::ShiftLeft | BinaryOp::ShiftRight, value, _) => self.take_apart(value),
            Expression::Sample(ref sample) => {
                self.uses.chooses_levels |= !matches!(sample.lod, Lod::Implicit | Lod::Gather(_))
            }
            Expression::TextureLevels { .. } | Expression::TextureSize { level: Some(_), .. } => {
                self.uses.chooses_levels = true
            }
            _ => {}
        }
    }

    /// Adds values on both sides of a constant, and at it.
    fn add_keys(&mut self, input: Option<Origin>, bound: Option<Origin>) {
        let (Some(Origin::Word { gene, word, scalar }), Some(Origin::Constant(bound))) = (input, bound) else { return };
        for side in [1.0, 0.0, -1.0] {
            let bits = match scalar {
                Scalar::Float => ((bound + side * MARGIN) as f32).to_bits(),
                Scalar::Int | Scalar::Uint => (bound + side) as i64 as u32,
                Scalar::Bool => return,
            };
            self.uses.keys.insert(Key { gene, tweak: Tweak { word, bits } });
        }
    }

    fn take_apart(&mut self, value: ValueId) {
        for origin in self.origins(value) {
            match origin {
                Some(Origin::Word { gene, scalar: Scalar::Uint, .. }) => self.uses.styles.insert(gene, Style::Bits),
                // Signed words are more often colours in fixed point than flags.
                Some(Origin::Word { gene, scalar: Scalar::Int, .. }) => self.uses.styles.insert(gene, Style::Large),
                _ => None,
            };
        }
    }
}

fn words(gene: usize, first: usize, scalar: Scalar) -> Lanes {
    [0, 1, 2, 3].map(|lane| Some(Origin::Word { gene, word: first + lane, scalar }))
}

fn number(scalar: Scalar, bits: u32) -> f64 {
    match scalar {
        Scalar::Float => f32::from_bits(bits).into(),
        Scalar::Int => bits.cast_signed().into(),
        Scalar::Uint | Scalar::Bool => bits.into(),
    }
}
