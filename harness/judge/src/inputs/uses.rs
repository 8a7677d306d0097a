//! What a program does with its inputs, as far as one pass over its text shows.
//!
//! Chance seldom opens a branch such as `if (mode == 7)`, and small numbers set none of the high
//! bits of a word of flags. So each input is followed through copies, sums and products to where it
//! is compared with a constant or taken apart. The pass ignores control flow, so what it finds is a
//! hint and no more.

use std::collections::{BTreeMap, BTreeSet};

use shadersim_glsl::Program;
use shadersim_glsl::ir::{
    Address, BinaryOp, Builtin, Expression, Lod, Scalar, Shader, Statement, Storage, UnaryOp,
    ValueId, VariableId, walk,
};

use super::values::{Style, Tweak};

/// How far to either side of its constant a float is set.
const MARGIN: f64 = 0.25;

/// A value for one word of one gene.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Setting {
    pub gene: usize,
    pub tweak: Tweak,
}

/// What may open a branch: a value for one word, and a neutral one for another with which that is
/// combined.
pub(super) type Key = (Setting, Option<Setting>);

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

/// What one lane of a value follows from.
#[derive(Clone, Copy)]
enum Origin {
    Constant(f64),
    Word(Word),
    Group { axis: usize },
}

/// `scale * word + offset`, provided that `partner` holds.
#[derive(Clone, Copy)]
struct Word {
    gene: usize,
    index: usize,
    scalar: Scalar,
    scale: f64,
    offset: f64,
    partner: Option<Setting>,
}

impl Word {
    /// What gives it this value.
    fn set_to(self, value: f64) -> Option<Setting> {
        let own = (value - self.offset) / self.scale;
        let bits = match self.scalar {
            _ if !own.is_finite() => return None,
            Scalar::Float => (own as f32).to_bits(),
            Scalar::Int | Scalar::Uint => own as i64 as u32,
            Scalar::Bool => return None,
        };
        Some(Setting {
            gene: self.gene,
            tweak: Tweak {
                word: self.index,
                bits,
            },
        })
    }

    /// Its sum or product with something else.
    fn combined(self, op: BinaryOp, other: Origin) -> Option<Self> {
        Some(match (op, other) {
            (BinaryOp::Add, Origin::Constant(term)) => Self {
                offset: self.offset + term,
                ..self
            },
            (BinaryOp::Subtract, Origin::Constant(term)) => Self {
                offset: self.offset - term,
                ..self
            },
            (BinaryOp::Multiply, Origin::Constant(factor)) => Self {
                scale: self.scale * factor,
                offset: self.offset * factor,
                ..self
            },
            (BinaryOp::Add | BinaryOp::Subtract, Origin::Word(term)) => Self {
                partner: term.set_to(0.0),
                ..self
            },
            (BinaryOp::Multiply, Origin::Word(factor)) => Self {
                partner: factor.set_to(1.0),
                ..self
            },
            _ => return None,
        })
    }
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
            let mut pass = Pass {
                program,
                shader,
                values,
                stored: BTreeMap::new(),
                uses: &mut uses,
            };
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
        self.lanes(value)
            .into_iter()
            .take(self.shader.value(value).ty.lanes.into())
    }

    fn follow(&mut self, statement: &Statement) {
        self.uses.size += 1;
        match *statement {
            Statement::Let(id, ref expression) => match self.copied(id, expression) {
                Some(lanes) => self.values[id.0 as usize] = lanes,
                None => {
                    self.note(expression);
                    self.values[id.0 as usize] = self.computed(expression);
                    statement.for_each_operand(|operand| self.consume(operand));
                }
            },
            Statement::Store {
                variable,
                element,
                mask,
                value,
            } if self.shader.variable(variable).storage == Storage::Private => {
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
            Expression::Constant(bits) => {
                bits.map(|bits| Some(Origin::Constant(number(scalar, bits))))
            }
            Expression::Swizzle(of, lanes) => {
                lanes.map(|lane| self.lanes(of)[usize::from(lane) % 4])
            }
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

    /// The origins of a sum or a product of inputs.
    fn computed(&self, expression: &Expression) -> Lanes {
        let Expression::Binary(op, a, b) = *expression else {
            return Lanes::default();
        };
        [0, 1, 2, 3].map(|lane| match (self.lanes(a)[lane]?, self.lanes(b)[lane]?) {
            (Origin::Word(word), other) => word.combined(op, other).map(Origin::Word),
            (other, Origin::Word(word)) if op != BinaryOp::Subtract => {
                word.combined(op, other).map(Origin::Word)
            }
            _ => None,
        })
    }

    /// Takes note of the index of a load, if it has one, and passes on what it loads.
    fn note_index(&mut self, load: &Expression, lanes: Lanes) -> Lanes {
        load.for_each_operand(|index| {
            self.consume(index);
            if let Some(Origin::Word(Word { gene, .. })) = lanes[0] {
                self.uses.tables.insert(gene);
            }
        });
        lanes
    }

    fn loaded(&self, variable: VariableId, element: u32) -> Option<Lanes> {
        match self.shader.variable(variable).storage {
            Storage::Builtin(
                Builtin::WorkGroupId | Builtin::GlobalInvocationId | Builtin::NumWorkGroups,
            ) => Some([0, 1, 2, 3].map(|axis| (axis < 3).then_some(Origin::Group { axis }))),
            Storage::Uniform { first_slot } => {
                let slot = first_slot + element;
                let uniforms = &self.program.uniforms;
                let uniform = uniforms
                    .iter()
                    .filter(|uniform| uniform.slot <= slot)
                    .max_by_key(|uniform| uniform.slot)?;
                let gene = uniforms
                    .iter()
                    .filter(|it| !it.name.starts_with("gl_"))
                    .position(|it| it == uniform)?;
                let column = uniform.shape.column;
                Some(words(
                    gene,
                    (slot - uniform.slot) as usize * usize::from(column.lanes),
                    column.scalar,
                ))
            }
            _ => self.stored.get(&(variable, element)).copied(),
        }
    }

    fn loaded_from_block(&self, address: Address) -> Option<Lanes> {
        let (earlier, rest) = self
            .program
            .blocks
            .split_at_checked(address.block.constant as usize)?;
        let offset = address.offset.constant;
        let members = rest.first()?.members.iter().enumerate();
        let (index, member) = members
            .filter(|(_, it)| it.offset <= offset)
            .max_by_key(|(_, it)| it.offset)?;
        let uniforms = self
            .program
            .uniforms
            .iter()
            .filter(|uniform| !uniform.name.starts_with("gl_"))
            .count();
        let gene = uniforms
            + earlier
                .iter()
                .map(|block| block.members.len())
                .sum::<usize>()
            + index;
        let element = (offset - member.offset)
            .checked_div(member.array_stride)
            .unwrap_or(0);
        let lane = (offset - member.offset - element * member.array_stride) / 4;
        Some(words(
            gene,
            element as usize * member.shape.components() + lane as usize,
            member.shape.column.scalar,
        ))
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
            Expression::Binary(BinaryOp::And, a, b) => {
                for value in [a, b] {
                    self.take_apart(value);
                }
            }
            Expression::Binary(BinaryOp::ShiftLeft | BinaryOp::ShiftRight, value, _) => {
                self.take_apart(value);
            }
            Expression::Sample(ref sample) => {
                self.uses.chooses_levels |= !matches!(sample.lod, Lod::Implicit | Lod::Gather(_));
            }
            Expression::TextureLevels { .. } | Expression::TextureSize { level: Some(_), .. } => {
                self.uses.chooses_levels = true;
            }
            _ => {}
        }
    }

    /// Adds values on both sides of a constant, and at it.
    fn add_keys(&mut self, input: Option<Origin>, bound: Option<Origin>) {
        let (Some(Origin::Word(word)), Some(Origin::Constant(bound))) = (input, bound) else {
            return;
        };
        let margin = if word.scalar == Scalar::Float {
            MARGIN
        } else {
            1.0
        };
        let settings = [margin, 0.0, -margin]
            .into_iter()
            .filter_map(|side| word.set_to(bound + side));
        self.uses
            .keys
            .extend(settings.map(|setting| (setting, word.partner)));
    }

    fn take_apart(&mut self, value: ValueId) {
        for origin in self.origins(value) {
            match origin {
                Some(Origin::Word(Word {
                    gene,
                    scalar: Scalar::Uint,
                    ..
                })) => self.uses.styles.insert(gene, Style::Bits),
                // Signed words are more often colours in fixed point than flags.
                Some(Origin::Word(Word {
                    gene,
                    scalar: Scalar::Int,
                    ..
                })) => self.uses.styles.insert(gene, Style::Large),
                _ => None,
            };
        }
    }
}

fn words(gene: usize, first: usize, scalar: Scalar) -> Lanes {
    [0, 1, 2, 3].map(|lane| {
        Some(Origin::Word(Word {
            gene,
            index: first + lane,
            scalar,
            scale: 1.0,
            offset: 0.0,
            partner: None,
        }))
    })
}

fn number(scalar: Scalar, bits: u32) -> f64 {
    match scalar {
        Scalar::Float => f32::from_bits(bits).into(),
        Scalar::Int => bits.cast_signed().into(),
        Scalar::Uint | Scalar::Bool => bits.into(),
    }
}
