//! Operands: where a scalar is, and how it gets into a place that an instruction can read.

use half::f16;
use shadersim::ir3::{FLOAT_TABLE, Instruction, Kind, Modifiers, Opcode, Operand, Rounding, Type};
use shadersim_glsl::ir::{BinaryOp, Scalar, UnaryOp};

use super::Selector;
use crate::ir3::code::{Instr, Reg};
use crate::middle::{Node, Op, Src};
use crate::plant::ir3 as bug;

/// The integers that category 2 holds as immediates.
const SHORT_INTEGERS: std::ops::Range<i32> = -511..512;

/// How a register holds a scalar.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Form {
    /// All 32 bits.
    Full,
    /// A float, in 16 bits.
    Half,
    /// A boolean, as 0 or 1 in 16 bits.
    Flag,
}

impl Form {
    pub fn float(half: bool) -> Self {
        if half { Self::Half } else { Self::Full }
    }

    pub fn is_half(self) -> bool {
        self != Self::Full
    }

    /// The type of a float in this form.
    pub fn float_type(self) -> Type {
        if self.is_half() { Type::F16 } else { Type::F32 }
    }
}

/// Where a scalar is. Consts and numbers have 32 bits, whatever the form in which they are read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Source {
    Reg(Reg),
    Const(u16),
    Number(u32),
}

/// A source, and the modifiers on it.
pub type Modified = (Source, Modifiers);

pub fn plain(source: Source) -> Modified {
    (source, Modifiers::empty())
}

pub fn is_modifier(op: Op) -> bool {
    matches!(op, Op::Unary(UnaryOp::Negate | UnaryOp::Abs, Scalar::Float))
}

/// Whether one instruction gives this boolean at either width.
pub fn is_test(node: &Node) -> bool {
    matches!(node.op, Op::Binary(op, scalar) if op.is_comparison() || scalar == Scalar::Bool)
}

fn half_bits(bits: u32) -> u32 {
    f16::from_f32(f32::from_bits(bits)).to_bits().into()
}

/// A float as an entry of the machine's table.
fn table_entry(bits: u32, form: Form) -> Option<Operand> {
    let magnitude = bits & !(1 << 31);
    let is_negative = bits >> 31 != 0;
    let index = FLOAT_TABLE.iter().position(|entry| match form {
        Form::Full => entry.full == magnitude,
        _ => u32::from(entry.half) == half_bits(magnitude),
    })?;
    let sign = if is_negative {
        Modifiers::NEG
    } else {
        Modifiers::empty()
    };
    Some(Operand::new(Kind::FloatTable(index as u8)).with(sign))
}

impl Selector<'_> {
    /// Where a scalar is, in a form.
    pub(super) fn source(&mut self, src: Src, form: Form) -> Source {
        let src = self.function.lane(src, 0);
        let node = self.function.node(src.value);
        let lane = src.lane(0);
        match node.op {
            Op::Constant(bits) => return Source::Number(bits[usize::from(lane)]),
            Op::Undefined => return Source::Number(0),
            Op::Const(word) => return Source::Const(word as u16),
            Op::Uniform(slot) => {
                if let Some(place) = self.consts.slots(slot, 1) {
                    return Source::Const(place + u16::from(lane));
                }
            }
            _ => {}
        }
        match self.results[src.value.index()][usize::from(lane)] {
            Some((reg, held)) if held == form => Source::Reg(reg),
            held => Source::Reg(self.made.get(&(src, form)).copied().unwrap_or_else(|| {
                let reg = self.make(src, held, form);
                self.made.insert((src, form), reg);
                reg
            })),
        }
    }

    /// Makes a scalar that no register holds in this form yet.
    fn make(&mut self, src: Src, held: Option<(Reg, Form)>, form: Form) -> Reg {
        let node = self.function.node(src.value);
        let (reg, held) = match (node.op, held) {
            (_, Some(_)) if is_test(node) && self.is_local(src) => {
                let instr = self.arithmetic(node);
                return self.define(instr, form);
            }
            (_, Some(held)) => held,
            (Op::Input(port), _) => self.input(port, src.lane(0), form),
            (Op::Uniform(slot), _) => (self.load_slot(slot, src.lane(0)), Form::Full),
            _ => {
                let source = self.float(src, form.is_half());
                let form = Form::float(form.is_half());
                let instr = self.float_alu(Opcode::AbsnegF, form, &[source]);
                (self.define(instr, form), form)
            }
        };
        let (from, to) = match (held, form) {
            (Form::Full, Form::Half) => (Type::F32, Type::F16),
            (Form::Half, Form::Full) => (Type::F16, Type::F32),
            (Form::Full, Form::Flag) => (Type::U32, Type::U16),
            (Form::Flag, Form::Full) => (Type::U16, Type::U32),
            _ => return reg,
        };
        self.define(convert(from, to, reg), form)
    }

    /// Whether the current block makes a value. Only then is selecting it again sure to cost no
    /// registers elsewhere.
    pub(super) fn is_local(&self, src: Src) -> bool {
        self.homes[src.value.index()] == Some(self.block)
    }

    /// What lies under any negations and absolute values, and the modifiers that stand for them.
    pub(super) fn peel(&self, src: Src) -> (Src, Modifiers) {
        let mut src = self.function.lane(src, 0);
        let mut modifiers = Modifiers::empty();
        loop {
            let node = self.function.node(src.value);
            match node.op {
                Op::Unary(UnaryOp::Abs, Scalar::Float) => modifiers |= Modifiers::ABS,
                Op::Unary(UnaryOp::Negate, Scalar::Float) if modifiers.contains(Modifiers::ABS) => {
                }
                Op::Unary(UnaryOp::Negate, Scalar::Float) => modifiers ^= Modifiers::NEG,
                _ => return (src, modifiers),
            }
            src = self.function.lane(node.args[0], 0);
        }
    }

    pub(super) fn float(&mut self, src: Src, half: bool) -> Modified {
        let (src, modifiers) = self.peel(src);
        (self.source(src, Form::float(half)), modifiers)
    }

    pub(super) fn integer(&mut self, src: Src) -> Source {
        self.source(src, Form::Full)
    }

    fn load(&mut self, source: Source, form: Form) -> Reg {
        let operand = match source {
            Source::Reg(reg) => return reg,
            Source::Const(place) => Operand::constant(place),
            Source::Number(bits) => Operand::immediate(if form == Form::Half {
                half_bits(bits)
            } else {
                bits
            }),
        };
        let reg = self.code.fresh(form.is_half());
        let mut instr = Instr::fill(reg, operand);
        if form == Form::Half {
            instr.machine.src_type = Type::F16;
            instr.machine.ty = Type::F16;
        }
        self.push(instr);
        reg
    }

    /// A source in a register, which other instructions may share.
    pub(super) fn in_register(&mut self, source: Source, form: Form) -> Reg {
        if let Source::Reg(reg) = source {
            return reg;
        }
        self.filled
            .get(&(source, form))
            .copied()
            .unwrap_or_else(|| {
                let reg = self.load(source, form);
                self.filled.insert((source, form), reg);
                reg
            })
    }

    pub(super) fn register(&mut self, src: Src, form: Form) -> Reg {
        let source = self.source(src, form);
        self.in_register(source, form)
    }

    /// A scalar for a vector or a parameter, where a shared copy of a constant would only have to
    /// be copied again.
    pub(super) fn own_register(&mut self, src: Src, form: Form) -> Reg {
        let source = self.source(src, form);
        self.load(source, form)
    }

    pub(super) fn number(&mut self, bits: u32, form: Form) -> Reg {
        self.load(Source::Number(bits), form)
    }

    /// A const that reads as this source in this form.
    fn as_const(&mut self, source: Source, form: Form) -> Option<Operand> {
        let place = match source {
            Source::Reg(_) => None,
            Source::Const(place) => Some(place),
            // The machine narrows a const toward zero.
            Source::Number(bits) if form == Form::Half => self
                .consts
                .immediate(f16::from_f32(f32::from_bits(bits)).to_f32().to_bits()),
            Source::Number(bits) => self.consts.immediate(bits),
        };
        place.map(Operand::constant)
    }

    /// Sets a source of an instruction: to `fixed` if there is one, and otherwise to a register.
    fn bind(
        &mut self,
        mut instr: Instr,
        number: u8,
        source: Modified,
        form: Form,
        fixed: Option<Operand>,
    ) -> Instr {
        let operand = &mut instr.machine.srcs[usize::from(number)];
        *operand = fixed.unwrap_or_default().with_half(form.is_half());
        operand.modifiers ^= source.1;
        if fixed.is_some() {
            instr
        } else {
            instr.reading(number, [self.in_register(source.0, form)])
        }
    }

    /// Category 2, which takes one const and one immediate at most.
    fn alu(&mut self, opcode: Opcode, form: Form, sources: &[Modified], is_float: bool) -> Instr {
        let mut has_const = false;
        let mut has_immediate = sources.len() == 1;
        sources
            .iter()
            .zip(0..)
            .fold(Instr::of(opcode), |instr, (&source, number)| {
                let immediate = match source.0 {
                    Source::Number(_) if has_immediate || !source.1.is_empty() => None,
                    Source::Number(bits) if is_float => table_entry(bits, form),
                    Source::Number(bits) => SHORT_INTEGERS
                        .contains(&bits.cast_signed())
                        .then(|| Operand::immediate(bits)),
                    _ => None,
                };
                let fixed = immediate.or_else(|| {
                    if has_const {
                        None
                    } else {
                        self.as_const(source.0, form)
                    }
                });
                has_immediate |= immediate.is_some();
                has_const |= immediate.is_none() && fixed.is_some();
                self.bind(instr, number, source, form, fixed)
            })
    }

    pub(super) fn float_alu(&mut self, opcode: Opcode, form: Form, sources: &[Modified]) -> Instr {
        self.alu(opcode, form, sources, true)
    }

    pub(super) fn integer_alu<const N: usize>(
        &mut self,
        opcode: Opcode,
        form: Form,
        sources: [Source; N],
    ) -> Instr {
        self.alu(opcode, form, &sources.map(plain), false)
    }

    /// An integer operation at full width, with its result.
    pub(super) fn compute<const N: usize>(
        &mut self,
        opcode: Opcode,
        sources: [Source; N],
    ) -> Source {
        let instr = self.integer_alu(opcode, Form::Full, sources);
        Source::Reg(self.define(instr, Form::Full))
    }

    /// Category 3, which takes no immediate, and no const in the middle.
    pub(super) fn ternary(&mut self, opcode: Opcode, form: Form, sources: [Modified; 3]) -> Instr {
        // `sel` does not know that it moves floats, and would take the low half of a const.
        let takes_bits = opcode == Opcode::SelB16 && form == Form::Half;
        sources
            .into_iter()
            .zip(0..)
            .fold(Instr::of(opcode), |instr, (source, number)| {
                let fixed = match source.0 {
                    _ if number == 1 => None,
                    Source::Number(bits) if takes_bits => {
                        self.as_const(Source::Number(half_bits(bits)), Form::Flag)
                    }
                    Source::Const(_)
                        if takes_bits && !bug::SEL_READS_HALF_A_UNIFORM.is_planted() =>
                    {
                        None
                    }
                    _ => self.as_const(source.0, form),
                };
                self.bind(instr, number, source, form, fixed)
            })
    }

    /// Category 4, which takes only a register.
    pub(super) fn special(&mut self, opcode: Opcode, form: Form, source: Modified) -> Instr {
        self.bind(Instr::of(opcode), 0, source, form, None)
    }

    /// `x + k` as `x` and `k`.
    pub(super) fn split_offset(&self, src: Src) -> (Src, u32) {
        self.with_constant(BinaryOp::Add, src).unwrap_or((src, 0))
    }

    /// The operands of `src`, if `op` makes it from an integer and a constant.
    pub(super) fn with_constant(&self, op: BinaryOp, src: Src) -> Option<(Src, u32)> {
        match self.function.definition(src)? {
            (Op::Binary(found, Scalar::Int | Scalar::Uint), args) if found == op => {
                Some((args[0], self.function.splat_bits(args[1])?))
            }
            _ => None,
        }
    }
}

/// A conversion that rounds a float result to the nearest.
pub fn convert(from: Type, to: Type, reg: Reg) -> Instr {
    let instr = Instr::conversion(from, to).reading(0, [reg]);
    let rounds = to.is_float() && from.bytes() == 4;
    let rounding = if rounds {
        Rounding::Even
    } else {
        Rounding::Zero
    };
    Instr {
        machine: Instruction {
            rounding,
            ..instr.machine
        },
        ..instr
    }
}
