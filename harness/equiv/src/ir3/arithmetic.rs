//! Arithmetic and moves, with the identities that hold bit for bit.
//!
//! - A move is its source, and `sel` is a choice.
//! - Integer functions of numbers are computed.
//! - The operands of a commutative function are sorted.
//! - A comparison is a choice between 1 and 0. Of all relations only three are atoms.
//! - A field of a few bits is compared with a number bit by bit. So a `switch` that has a case for
//!   each of its values leaves no path for another.
//! - `xor` undoes itself, and `shr.b` by 16 gives the high half. Allocators swap and copy so.

use shadersim::ir3::Condition;
use shadersim::ir3::semantics::alu::{AluOp, Saturation, Step};
use shadersim::ir3::semantics::arithmetic::{self, Function, Operands, Resize};
use shadersim::ir3::semantics::float::Halves;
use shadersim::ir3::semantics::lanes::MAX_LANES;
use shadersim::ir3::semantics::source::{Source, Target};

use super::{Issue, bounds};
use crate::outcome::Gap;
use crate::term::{Arguments, Op, Term, Terms};

impl Issue<'_, '_> {
    pub fn compute(&mut self, alu: &AluOp) -> Result<(), Gap> {
        for step in &alu.steps {
            let value = self.result_of(alu, step)?;
            self.write(step.target, value)?;
        }
        Ok(())
    }

    pub fn move_in_parallel(&mut self, moves: &AluOp) -> Result<(), Gap> {
        let mut values = Arguments::new();
        for step in &moves.steps {
            values.push(self.result_of(moves, step)?);
        }
        for (step, value) in moves.steps.iter().zip(values) {
            self.write(step.target, value)?;
        }
        Ok(())
    }

    pub fn move_from_lane(&mut self, moves: &AluOp, lane: &Source) -> Result<(), Gap> {
        let lane = self.read(lane)?;
        let lane = self.of_first_lane(lane);
        for step in &moves.steps {
            let mut value = self.result_of(moves, step)?;
            if matches!(step.target, Target::Register(cell) if cell.is_shared()) {
                let own = self.terms.seen_by(value, self.lanes);
                let arguments = [self.subgroup(), own, lane];
                value = self.unit(0, true, &arguments);
            }
            self.write(step.target, value)?;
        }
        Ok(())
    }

    fn result_of(&mut self, alu: &AluOp, step: &Step) -> Result<Term, Gap> {
        let is_plain = alu.saturation == Saturation::None && alu.resize == Resize::Keep;
        if let (Function::Copy, [source], true) = (alu.function, &step.sources[..], is_plain) {
            return self.copy(source);
        }
        let mut sources = Arguments::new();
        for source in &step.sources {
            sources.push(self.read(source)?);
        }
        let terms = &mut *self.terms;
        let mut value = match (alu.function, &sources[..]) {
            (Function::Select, &[a, condition, b]) => {
                let condition = is_set(terms, condition);
                terms.select(condition, a, b, self.lanes)
            }
            (function, sources) => apply(terms, function, alu.bits as u8, sources),
        };
        if alu.saturation != Saturation::None {
            value = terms.make(Op::Saturate(alu.saturation), &[value]);
        }
        let value = resized(terms, alu.resize, value);
        Ok(terms.sealed(value))
    }
}

pub fn resized(terms: &mut Terms, resize: Resize, value: Term) -> Term {
    match resize {
        Resize::Keep => value,
        Resize::ZeroExtend => terms.low(value),
        _ => terms.make(Op::Resize(resize), &[value]),
    }
}

fn apply(terms: &mut Terms, function: Function, bits: u8, sources: &[Term]) -> Term {
    use Function::*;
    if is_on_integers(function)
        && let Some(known) = terms.tabulate(sources, &mut |it| evaluate(function, bits, it))
    {
        return known;
    }
    if let (CompareS(_) | CompareU(_), &[a, b]) = (function, sources)
        && terms.number(a).or(terms.number(b)).is_some()
    {
        let fields = [a, b].map(|value| bit_by_bit(terms, value));
        if let Some(known) = terms.tabulate(&fields, &mut |it| evaluate(function, bits, it)) {
            return known;
        }
    }
    let op = Op::Alu { function, bits };
    match (function, sources) {
        (Copy, &[value]) => value,
        (CompareF(_) | CompareS(_) | CompareU(_), &[a, b]) => compare(terms, function, a, b),
        (Shr, &[value, count]) if bits == 32 && terms.number(count) == Some(16) => {
            terms.high(value)
        }
        (Xor, &[a, b]) => xor(terms, a, b),
        _ => terms.make(op, sources),
    }
}

/// The condition that a value is not zero.
pub fn is_set(terms: &mut Terms, value: Term) -> Term {
    let value = bit_by_bit(terms, value);
    terms.holds(value)
}

/// A field of two to four bits as a choice between all its numbers. Any other value stays.
fn bit_by_bit(terms: &mut Terms, value: Term) -> Term {
    if terms.facts(value).is_table {
        return value;
    }
    let bounds = bounds::of_word(terms, value);
    let Some(width) = (2..=4).find(|width| bounds == (0..=(1 << width) - 1)) else {
        return value;
    };
    let mut choices = Vec::from_iter((0..1 << width).map(|number| terms.bits(number)));
    for bit in 0..width {
        let mask = terms.bits(1 << bit);
        let masked = terms.make(relation(Function::And), &[value, mask]);
        let is_set = terms.holds(masked);
        let pairs = choices.chunks(2);
        choices = pairs
            .map(|pair| terms.if_else(is_set, pair[1], pair[0]))
            .collect();
    }
    choices[0]
}

/// Whether its results are exact by any account of the hardware.
fn is_on_integers(function: Function) -> bool {
    use Function::*;
    matches!(
        function,
        Add | Sub
            | MinS
            | MaxS
            | MinU
            | MaxU
            | CompareS(_)
            | CompareU(_)
            | MulU24
            | MulS24
            | MadU24
            | MadS24
            | MullU
            | MadshM16
            | And
            | Or
            | Xor
            | Not
            | Shl
            | Shr
            | Ashr
    )
}

fn evaluate(function: Function, bits: u8, numbers: &[u32]) -> u32 {
    let sources = [0, 1, 2].map(|index| [numbers.get(index).copied().unwrap_or(0); MAX_LANES]);
    let mut result = [0; MAX_LANES];
    let operands = Operands {
        sources: sources.each_ref(),
        result: &mut result,
        lanes: 1,
        bits: bits.into(),
        halves: Halves::default(),
    };
    arithmetic::evaluate(function, operands);
    result[0]
}

/// The atom of a comparison. Its sources are 32 bits wide by now.
pub fn relation(function: Function) -> Op {
    Op::Alu { function, bits: 32 }
}

fn compare(terms: &mut Terms, function: Function, a: Term, b: Term) -> Term {
    use Condition::*;
    use Function::{CompareF, CompareS, CompareU};
    let (kind, condition): (fn(Condition) -> Function, _) = match function {
        CompareF(condition) => (CompareF, condition),
        CompareS(condition @ (Lt | Le | Gt | Ge)) => (CompareS, condition),
        CompareS(condition) | CompareU(condition) => (CompareU, condition),
        _ => return terms.unknown(),
    };
    let is_float = matches!(function, CompareF(_));
    let (atom, is_inverted) = match condition {
        Eq | Ne if !is_float && [a, b].contains(&Term::FALSE) => (a.max(b), condition == Eq),
        Eq | Ne => (terms.make(relation(kind(Eq)), &[a, b]), condition == Ne),
        Lt => (terms.make(relation(kind(Lt)), &[a, b]), false),
        Gt => (terms.make(relation(kind(Lt)), &[b, a]), false),
        // With a NaN, `>=` is not the opposite of `<`.
        Le if is_float => (terms.make(relation(kind(Le)), &[a, b]), false),
        Ge if is_float => (terms.make(relation(kind(Le)), &[b, a]), false),
        Le => (terms.make(relation(kind(Lt)), &[b, a]), true),
        Ge => (terms.make(relation(kind(Lt)), &[a, b]), true),
    };
    let holds = terms.holds(atom);
    if is_inverted { terms.not(holds) } else { holds }
}

fn xor(terms: &mut Terms, a: Term, b: Term) -> Term {
    let op = relation(Function::Xor);
    for [both, one] in [[a, b], [b, a]] {
        // Two things that nothing wrote have one name, but need not be equal.
        if let Some([x, y]) = terms.parts(both, op)
            && [x, y].contains(&one)
            && !terms.facts(one).is_tainted
        {
            return if x == one { y } else { x };
        }
    }
    terms.make(op, &[a, b])
}
