//! Arithmetic. Each function gives the last instruction of an operation, with no destination yet.

use shadersim::ir3::{Condition, Flags, Modifiers, Opcode, Operand, Type};
use shadersim_glsl::ir::Scalar::{self, Bool, Float, Int, Uint};
use shadersim_glsl::ir::{BinaryOp, UnaryOp};

use super::Selector;
use super::operand::{Form, Source, convert, is_test, plain};
use crate::ir3::code::Instr;
use crate::middle::{Function, Node, Op, Src};
use crate::plant::ir3 as bug;

const SUM: Op = Op::Binary(BinaryOp::Add, Float);
const PRODUCT: Op = Op::Binary(BinaryOp::Multiply, Float);

/// For each value, whether only float sums use it, so that no product is left if each of them
/// becomes a `mad`.
pub fn only_added(function: &Function) -> Vec<bool> {
    let mut only_added = vec![true; function.nodes.len()];
    for arg in function.blocks.iter().flat_map(|block| block.exit.args()) {
        only_added[arg.value.index()] = false;
    }
    for (value, node) in function.operations().rev() {
        let adds = node.op == SUM
            || node.op == Op::Unary(UnaryOp::Negate, Float) && only_added[value.index()];
        for arg in &node.args {
            only_added[arg.value.index()] &= adds;
        }
    }
    only_added
}

fn testing(mut instr: Instr, condition: Condition) -> Instr {
    instr.machine.condition = condition;
    instr
}

impl Selector<'_> {
    pub(super) fn arithmetic(&mut self, node: &Node) -> Instr {
        let args = &node.args;
        let form = Form::float(self.is_half(node));
        match node.op {
            Op::Unary(UnaryOp::Convert, from) => self.conversion(from, node),
            Op::Unary(UnaryOp::PackHalf, _) => {
                self.through_half(args[0], [Type::F32, Type::F16, Type::U16, Type::U32])
            }
            Op::Unary(UnaryOp::UnpackHalf, _) => self.through_half(
                args[0],
                [Type::U32, Type::U16, Type::F16, form.float_type()],
            ),
            Op::Unary(op, Float) => self.float_unary(op, form, args[0]),
            Op::Unary(op, scalar) => self.integer_unary(op, scalar, args[0]),
            Op::Binary(op, Float) => self.float_binary(op, form, args[0], args[1]),
            Op::Binary(op, scalar) => self.integer_binary(op, scalar, args[0], args[1]),
            Op::Reciprocal => {
                let source = self.float(args[0], form.is_half());
                self.special(Opcode::Rcp, form, source)
            }
            Op::Saturate => self.saturate(form, args[0]),
            _ => {
                let form = self.form_of(node);
                let condition = self.source(
                    args[0],
                    if form.is_half() {
                        Form::Flag
                    } else {
                        Form::Full
                    },
                );
                let condition = Source::Reg(
                    self.in_register(condition, if form.is_half() { Form::Flag } else { form }),
                );
                let sources = [
                    self.source(args[1], form),
                    condition,
                    self.source(args[2], form),
                ];
                self.ternary(
                    if form.is_half() {
                        Opcode::SelB16
                    } else {
                        Opcode::SelB32
                    },
                    form,
                    sources.map(plain),
                )
            }
        }
    }

    /// Puts a condition into a component of `p0`, and returns that, inverted if need be.
    pub(super) fn predicate(&mut self, condition: Src, component: u8) -> Operand {
        let (condition, is_inverted) = self.function.without_not(condition);
        let predicate = Operand::predicate(component).with(if is_inverted {
            Modifiers::NEG
        } else {
            Modifiers::empty()
        });
        let node = self.function.node(condition.value);
        let is_comparison = matches!(node.op, Op::Binary(op, _) if op.is_comparison());
        let mut instr = if is_comparison && self.is_local(condition) {
            self.arithmetic(node)
        } else {
            let flag = self.source(condition, Form::Flag);
            testing(
                self.integer_alu(Opcode::CmpsS, Form::Flag, [flag, Source::Number(0)]),
                Condition::Ne,
            )
        };
        instr.machine.dst = Operand::predicate(component);
        self.push(instr);
        predicate
    }

    fn conversion(&mut self, from: Scalar, node: &Node) -> Instr {
        let arg = node.args[0];
        let result = self.form_of(node);
        let is_half = matches!(
            self.results[arg.value.index()][usize::from(arg.lane(0))],
            Some((_, Form::Half))
        );
        let (form, from) = match from {
            Bool if is_test(self.function.node(arg.value))
                && self.is_local(arg)
                && node.ty.scalar != Float =>
            {
                return self.arithmetic(self.function.node(arg.value));
            }
            Bool => (Form::Flag, Type::U16),
            Float if is_half => (Form::Half, Type::F16),
            Float => (Form::Full, Type::F32),
            Int => (Form::Full, Type::S32),
            Uint => (Form::Full, Type::U32),
        };
        let to = match node.ty.scalar {
            Float => result.float_type(),
            Int => Type::S32,
            Uint | Bool => Type::U32,
        };
        convert(from, to, self.register(arg, form))
    }

    /// Converts between the first two types, and then reads the bits as the third and converts to
    /// the fourth.
    fn through_half(&mut self, arg: Src, [from, narrow, read_as, to]: [Type; 4]) -> Instr {
        let full = self.register(arg, Form::Full);
        convert(
            read_as,
            to,
            self.define(convert(from, narrow, full), Form::Half),
        )
    }

    fn float_unary(&mut self, op: UnaryOp, form: Form, arg: Src) -> Instr {
        let by_width = |full, half| if form.is_half() { half } else { full };
        let opcode = match op {
            UnaryOp::Sign => Opcode::SignF,
            UnaryOp::Floor => Opcode::FloorF,
            UnaryOp::Ceil => Opcode::CeilF,
            UnaryOp::Truncate => Opcode::TruncF,
            UnaryOp::Sqrt => Opcode::Sqrt,
            UnaryOp::InverseSqrt => by_width(Opcode::Rsq, Opcode::Hrsq),
            UnaryOp::Exp2 => by_width(Opcode::Exp2, Opcode::Hexp2),
            UnaryOp::Log2 => by_width(Opcode::Log2, Opcode::Hlog2),
            UnaryOp::Sin => Opcode::Sin,
            UnaryOp::Cos => Opcode::Cos,
            _ => Opcode::RndneF,
        };
        let source = self.float(arg, form.is_half());
        if opcode.is_alu() {
            self.float_alu(opcode, form, &[source])
        } else {
            self.special(opcode, form, source)
        }
    }

    fn float_binary(&mut self, op: BinaryOp, form: Form, a: Src, b: Src) -> Instr {
        let opcode = match op {
            BinaryOp::Add => match self.mad(form, b, a).or_else(|| self.mad(form, a, b)) {
                Some(mad) => return mad,
                None => Opcode::AddF,
            },
            BinaryOp::Multiply => Opcode::MulF,
            BinaryOp::Min => Opcode::MinF,
            BinaryOp::Max => Opcode::MaxF,
            _ => Opcode::CmpsF,
        };
        let sources = [a, b].map(|src| self.float(src, form.is_half()));
        testing(self.float_alu(opcode, form, &sources), condition_of(op))
    }

    /// `mad` rounds its product, so it gives the same bits as the two instructions. It has no
    /// `(abs)`.
    fn mad(&mut self, form: Form, product: Src, term: Src) -> Option<Instr> {
        let (product, sign) = self.peel(product);
        let node = self.function.node(product.value);
        let fuses =
            node.op == PRODUCT && self.only_added[product.value.index()] && self.is_local(product);
        if !fuses || self.is_half(node) != form.is_half() {
            return None;
        }
        let operands = [node.args[0], node.args[1], term];
        if operands
            .iter()
            .any(|&src| self.peel(src).1.contains(Modifiers::ABS))
        {
            return None;
        }
        let mut sources = operands.map(|src| self.float(src, form.is_half()));
        sources[0].1 = if bug::MAD_LOSES_A_NEGATION.is_planted() {
            sources[0].1 | sign
        } else {
            sources[0].1 ^ sign
        };
        if !matches!(sources[1].0, Source::Reg(_)) {
            sources.swap(0, 1);
        }
        Some(self.ternary(
            if form.is_half() {
                Opcode::MadF16
            } else {
                Opcode::MadF32
            },
            form,
            sources,
        ))
    }

    fn saturate(&mut self, form: Form, arg: Src) -> Instr {
        let node = self.function.node(arg.value);
        let takes_flag = matches!(node.op, Op::Binary(op, Float) if !op.is_comparison());
        let mut instr = if takes_flag && self.is_local(arg) && self.form_of(node) == form {
            self.arithmetic(node)
        } else {
            let source = self.float(arg, form.is_half());
            self.float_alu(Opcode::AbsnegF, form, &[source])
        };
        instr.machine.flags |= Flags::SAT;
        instr
    }

    fn integer_unary(&mut self, op: UnaryOp, scalar: Scalar, arg: Src) -> Instr {
        if scalar == Bool {
            let flag = self.source(arg, Form::Flag);
            return self.integer_alu(Opcode::XorB, Form::Flag, [flag, Source::Number(1)]);
        }
        let source = self.integer(arg);
        match op {
            UnaryOp::Negate | UnaryOp::Abs => {
                let mut instr = self.integer_alu(Opcode::AbsnegS, Form::Full, [source]);
                instr.machine.srcs[0].modifiers = if op == UnaryOp::Abs {
                    Modifiers::ABS
                } else {
                    Modifiers::NEG
                };
                instr
            }
            UnaryOp::BitCount => self.bit_count(source),
            UnaryOp::BitReverse => self.integer_alu(Opcode::BfrevB, Form::Full, [source]),
            UnaryOp::FindLsb => {
                let reversed = self.compute(Opcode::BfrevB, [source]);
                self.integer_alu(Opcode::ClzB, Form::Full, [reversed])
            }
            UnaryOp::FindMsb => {
                // The count is -1 if there is no such bit, and that is the answer too.
                let count = self.compute(
                    if scalar == Int {
                        Opcode::ClzS
                    } else {
                        Opcode::ClzB
                    },
                    [source],
                );
                let place = self.compute(Opcode::SubU, [Source::Number(31), count]);
                let is_found = self.compute(Opcode::AddU, [count, Source::Number(1)]);
                self.ternary(
                    Opcode::SelB32,
                    Form::Full,
                    [place, is_found, count].map(plain),
                )
            }
            _ => self.integer_alu(Opcode::NotB, Form::Full, [source]),
        }
    }

    /// `cbits.b` is known to work only on halves.
    fn bit_count(&mut self, source: Source) -> Instr {
        let counts = [0, 16].map(|shift| {
            let shifted =
                self.integer_alu(Opcode::ShrB, Form::Full, [source, Source::Number(shift)]);
            let half = Source::Reg(self.define(shifted, Form::Flag));
            let count = self.integer_alu(Opcode::CbitsB, Form::Flag, [half]);
            Source::Reg(self.define(count, Form::Flag))
        });
        self.integer_alu(Opcode::AddU, Form::Flag, counts)
    }

    fn integer_binary(&mut self, op: BinaryOp, scalar: Scalar, a: Src, b: Src) -> Instr {
        let by_sign = |signed, unsigned| if scalar == Int { signed } else { unsigned };
        let opcode = match op {
            BinaryOp::Multiply => return self.multiply(a, b),
            BinaryOp::Add => Opcode::AddU,
            BinaryOp::Subtract => Opcode::SubU,
            BinaryOp::Min => by_sign(Opcode::MinS, Opcode::MinU),
            BinaryOp::Max => by_sign(Opcode::MaxS, Opcode::MaxU),
            BinaryOp::And => Opcode::AndB,
            BinaryOp::Or => Opcode::OrB,
            BinaryOp::Xor => Opcode::XorB,
            BinaryOp::ShiftLeft => Opcode::ShlB,
            BinaryOp::ShiftRight => by_sign(Opcode::AshrB, Opcode::ShrB),
            _ => by_sign(Opcode::CmpsS, Opcode::CmpsU),
        };
        let form = if scalar == Bool {
            Form::Flag
        } else {
            Form::Full
        };
        let sources = [a, b].map(|src| self.source(src, form));
        testing(self.integer_alu(opcode, form, sources), condition_of(op))
    }

    /// The product of the low halves, plus each high half that may be set times the other's low
    /// half.
    fn multiply(&mut self, a: Src, b: Src) -> Instr {
        let [x, y] = [a, b].map(|src| self.integer(src));
        let mut product = self.integer_alu(Opcode::MullU, Form::Full, [x, y]);
        for (low, high, src) in [(x, y, b), (y, x, a)] {
            if !self.fits_16_bits(src) {
                let sum = Source::Reg(self.define(product, Form::Full));
                product = self.ternary(Opcode::MadshM16, Form::Full, [low, high, sum].map(plain));
            }
        }
        product
    }

    fn fits_16_bits(&self, src: Src) -> bool {
        let mask = self.with_constant(BinaryOp::And, src).map(|(_, mask)| mask);
        let is_unsigned_shift =
            self.function.node(src.value).op == Op::Binary(BinaryOp::ShiftRight, Uint);
        let width = if bug::PRODUCT_TRUSTS_A_WIDE_CONSTANT.is_planted() {
            24
        } else {
            16
        };
        self.function
            .splat_bits(src)
            .or(mask)
            .is_some_and(|bits| bits >> width == 0)
            || is_unsigned_shift
                && self
                    .with_constant(BinaryOp::ShiftRight, src)
                    .is_some_and(|(_, count)| count >= 16)
    }
}

/// What `op` tests. For any other operation it is the value that the field has at rest.
fn condition_of(op: BinaryOp) -> Condition {
    match op {
        BinaryOp::Equal => Condition::Eq,
        BinaryOp::NotEqual => Condition::Ne,
        BinaryOp::GreaterEqual => Condition::Ge,
        _ => Condition::Lt,
    }
}
