//! The PP's arithmetic, with the identities that hold bit for bit.
//!
//! - `mov` is its argument, and `sel` is a choice.
//! - `abs` and `neg` act on the sign bit alone, so they compose.
//! - The operands of `add` and `mul` are sorted. `min` and `max` tell the two zeros apart by
//!   position, so they commute only with a number that is no zero.
//! - A comparison, in an ALU or in a branch, is made of the atoms "less" and "equal". With a NaN
//!   none of them holds.
//! - A function of numbers is computed, unless it is a transcendental one.

use shadersim::pp::semantics::arithmetic::{self, Operand, THREADS};
use shadersim::pp::semantics::{Argument, Function};
use shadersim::pp::{self, Condition, Modifier};

use crate::term::{Op, Term, Terms};

const SIGN: u32 = 1 << 31;

pub fn number(terms: &mut Terms, value: f32) -> Term {
    terms.bits(value.to_bits())
}

/// What an argument makes of a lane's value.
pub fn signed(terms: &mut Terms, value: Term, argument: Argument) -> Term {
    if !argument.abs && !argument.neg {
        return value;
    }
    let mut change = |terms: &mut Terms, mut leaf| {
        if argument.abs {
            leaf = absolute(terms, leaf);
        }
        if argument.neg {
            leaf = negated(terms, leaf);
        }
        leaf
    };
    if terms.facts(value).is_table {
        terms.map_leaves(value, &mut change)
    } else {
        change(terms, value)
    }
}

fn absolute(terms: &mut Terms, value: Term) -> Term {
    match terms.op(value) {
        Op::Bits(bits) => terms.bits(bits & !SIGN),
        Op::Abs => value,
        Op::Neg => absolute(terms, terms.arguments(value)[0]),
        _ => terms.make(Op::Abs, &[value]),
    }
}

fn negated(terms: &mut Terms, value: Term) -> Term {
    match terms.op(value) {
        Op::Bits(bits) => terms.bits(bits ^ SIGN),
        Op::Neg => terms.arguments(value)[0],
        _ => terms.make(Op::Neg, &[value]),
    }
}

/// The condition that two values compare in one of some ways.
pub fn compare(terms: &mut Terms, condition: Condition, a: Term, b: Term) -> Term {
    let mut holds = Term::FALSE;
    for way in [Condition::Gt, Condition::Eq, Condition::Lt] {
        if condition as u8 & way as u8 == 0 {
            continue;
        }
        let pair = if way == Condition::Gt { [b, a] } else { [a, b] };
        let known = terms.tabulate(&pair, &mut |numbers| {
            let [a, b] = [0, 1].map(|index| f32::from_bits(numbers[index]));
            u32::from(if way == Condition::Eq { a == b } else { a < b })
        });
        let atom = known.unwrap_or_else(|| match way {
            Condition::Eq => terms.make(Op::PpEqual, &pair),
            _ => terms.make(Op::PpLess, &pair),
        });
        let this_way = terms.holds(atom);
        holds = terms.or(holds, this_way);
    }
    holds
}

/// The result of an ALU for the lanes of a guard. A derivative's last argument is its mask.
pub fn apply(terms: &mut Terms, function: Function, arguments: &[Term], guard: Term) -> Term {
    use pp::Op::*;
    let Function { op, modifier, .. } = function;
    let shift = if op == Mul { function.shift } else { 0 };
    let plain = Function {
        modifier: Modifier::None,
        ..function
    };
    let zero = Term::FALSE;
    let mut truth = |condition, a, b| {
        let holds = compare(terms, condition, a, b);
        let one = number(terms, 1.0);
        terms.if_else(holds, one, zero)
    };
    let value = match (op, arguments) {
        (Mov, &[a]) => a,
        (Gt, &[a, b]) => truth(Condition::Gt, a, b),
        (Ge, &[a, b]) => truth(Condition::Ge, a, b),
        (Eq, &[a, b]) => truth(Condition::Eq, a, b),
        (Ne, &[a, b]) => truth(Condition::Ne, a, b),
        (Not, &[a]) => truth(Condition::Eq, a, zero),
        (Sel, &[a, b, condition]) => {
            let is_zero = compare(terms, Condition::Eq, condition, zero);
            terms.select(is_zero, b, a, guard)
        }
        (Min | Max, &[a, b]) if is_plain_number(terms, a) && terms.number(b).is_none() => {
            return apply(terms, function, &[b, a], guard);
        }
        (Dfdx | Dfdy | Rcp | Sqrt | Rsqrt | Exp2 | Log2 | Sin | Cos, _) => {
            terms.make(Op::Pp { op, shift }, arguments)
        }
        _ => match terms.tabulate(arguments, &mut |numbers| evaluate(plain, numbers)) {
            Some(known) => known,
            None => terms.make(Op::Pp { op, shift }, arguments),
        },
    };
    if modifier == Modifier::None {
        return terms.sealed(value);
    }
    let value = terms.seen_by(value, guard);
    let modified = Function {
        op: Mov,
        ..function
    };
    let known = terms.tabulate(&[value], &mut |numbers| evaluate(modified, numbers));
    known.unwrap_or_else(|| terms.make(Op::Modified(modifier), &[value]))
}

/// Whether it is a number, but neither a zero nor a NaN.
fn is_plain_number(terms: &Terms, value: Term) -> bool {
    let number = terms.number(value).map(f32::from_bits);
    number.is_some_and(|number| number != 0.0 && !number.is_nan())
}

fn evaluate(function: Function, numbers: &[u32]) -> u32 {
    let value = |index: usize| f32::from_bits(numbers.get(index).copied().unwrap_or(0));
    let values = [0, 1, 2, 3].map(|index| [value(index); THREADS]);
    let plain = Argument::of(pp::Source::default(), 0);
    let mut result = [0.0; THREADS];
    let operands = values.each_ref().map(|values| Operand::new(values, plain));
    arithmetic::evaluate(function, operands, &mut result);
    result[0].to_bits()
}
