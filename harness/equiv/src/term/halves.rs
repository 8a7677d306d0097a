//! The two halves of a 32-bit value.

use shadersim::ir3::semantics::arithmetic::{Function, Resize};

use super::{Op, Term, Terms};

/// Beyond this, the choices of two halves are not merged into one.
const MOST_PACKED_PATHS: usize = 1024;

impl Terms {
    pub fn low(&mut self, value: Term) -> Term {
        if self.facts(value).is_half {
            return value;
        }
        self.map_leaves(value, &mut |terms, leaf| match terms.op(leaf) {
            _ if terms.facts(leaf).is_half => leaf,
            Op::Undefined => leaf,
            Op::Bits(bits) => terms.bits(bits & 0xffff),
            Op::Pack => terms.arguments(leaf)[0],
            _ => terms.make(Op::Low, &[leaf]),
        })
    }

    pub fn high(&mut self, value: Term) -> Term {
        self.map_leaves(value, &mut |terms, leaf| match terms.op(leaf) {
            _ if terms.facts(leaf).is_half => Term::FALSE,
            Op::Undefined => leaf,
            Op::Bits(bits) => terms.bits(bits >> 16),
            Op::Pack => terms.arguments(leaf)[1],
            _ => terms.make(Op::High, &[leaf]),
        })
    }

    /// The value that has these halves.
    pub fn pack(&mut self, low: Term, high: Term) -> Term {
        // Where one path has left halves in a register, a join has chosen each half by itself.
        if let [Some([low]), Some([high])] = [low, high].map(|half| self.parts(half, Op::Sealed)) {
            let whole = self.pack_leaves(low, high);
            return self.sealed(whole);
        }
        self.pack_leaves(low, high)
    }

    fn pack_leaves(&mut self, low: Term, high: Term) -> Term {
        let paths = [low, high].map(|half| usize::from(self.facts(half).paths));
        if let Some(atom) = self
            .top_atom(&[low, high])
            .filter(|_| paths[0] * paths[1] <= MOST_PACKED_PATHS)
        {
            let [low, high] = [low, high].map(|half| self.branches(half, atom));
            let [a, b] = [0, 1].map(|way| self.pack_leaves(low[way], high[way]));
            return self.fork(atom, a, b);
        }
        if let Some(whole) = self.reunited(low, high) {
            return whole;
        }
        match (self.number(low), self.number(high)) {
            (Some(low), Some(high)) => self.bits(high << 16 | low),
            (_, Some(0)) if self.facts(low).is_half => low,
            _ => self.make(Op::Pack, &[low, high]),
        }
    }

    /// The value that was split into these halves, if there is one.
    pub fn reunited(&mut self, low: Term, high: Term) -> Option<Term> {
        if let Some([atom, low_a, low_b]) = self.as_choice(low) {
            let [_, high_a, high_b] = self.as_choice(high).filter(|it| it[0] == atom)?;
            let a = self.reunited(low_a, high_a)?;
            let b = self.reunited(low_b, high_b)?;
            return Some(self.fork(atom, a, b));
        }
        if [low, high] == [Term::UNDEFINED; 2] {
            return Some(low);
        }
        let [whole] = self.parts(low, Op::Low)?;
        (self.parts(high, Op::High)? == [whole]).then_some(whole)
    }

    pub(super) fn is_half(&self, op: Op, arguments: &[Term]) -> bool {
        let all = |some: &[Term]| some.iter().all(|&it| self.facts(it).is_half);
        match op {
            Op::Bits(bits) => bits >> 16 == 0,
            Op::Input { half, .. } | Op::Carried { half, .. } => half,
            Op::Low | Op::High | Op::Demote | Op::Resize(Resize::Narrow(_)) => true,
            Op::Choice | Op::First | Op::Overwritten => all(&arguments[1..]),
            Op::Sealed
            | Op::Shared
            | Op::Left(_)
            | Op::OfLastLanes(_)
            | Op::Alu {
                function: Function::Xor,
                ..
            } => all(arguments),
            _ => false,
        }
    }
}
