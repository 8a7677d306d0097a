//! Names for values.
//!
//! # The model
//!
//! A [`Term`] is an [`Op`] applied to other terms. Each is made only once, so two values are known
//! to be equal exactly if their numbers are. A term stands for one value in each lane.
//!
//! Operations are uninterpreted, apart from the identities in [`choice`] and [`halves`] and those
//! that the two cores add. The store also counts the work of a proof. Once that is spent it answers
//! at once and wrongly, so whoever concludes anything must ask [`Terms::is_spent`] last.

mod choice;
mod halves;
mod op;

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;

pub use self::op::{Op, Table};

/// The longest path through a choice. It bounds the depth of every recursion.
const DEEPEST_CHOICE: u16 = 400;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Term(u32);

impl Term {
    pub const FALSE: Self = Self(0);
    pub const TRUE: Self = Self(1);
    pub const UNDEFINED: Self = Self(2);
}

pub type Arguments = SmallVec<[Term; 4]>;

#[derive(PartialEq, Eq, Hash)]
struct Node {
    op: Op,
    arguments: Arguments,
}

/// What follows from the form of a term.
#[derive(Clone, Copy, Debug, Default)]
pub struct Facts {
    /// All lanes that run together have the same value.
    pub is_uniform: bool,
    /// Its high 16 bits are zero.
    pub is_half: bool,
    /// It is a number, or a choice between numbers.
    pub is_table: bool,
    /// It is made from something that nothing wrote.
    pub is_tainted: bool,
    /// A has come across it.
    pub is_known_to_a: bool,
    /// How many paths lead through its choices.
    paths: u16,
    depth: u16,
    newest_atom: Option<Term>,
    /// One more than the highest serial of a loop that it varies with.
    loops: u32,
}

impl Facts {
    /// Whether it can differ between the iterations of a loop that has just ended or still runs.
    pub fn varies_with(self, serial: u32) -> bool {
        self.loops > serial
    }
}

pub struct Terms {
    nodes: IndexSet<Node, FxBuildHasher>,
    facts: Vec<Facts>,
    memo: FxHashMap<choice::Question, Term>,
    work_left: usize,
    unknowns: u32,
    /// Whether A is being run.
    pub is_for_a: bool,
}

impl Terms {
    pub fn new(work_limit: usize, expected: usize) -> Self {
        let mut terms = Self {
            nodes: IndexSet::with_capacity_and_hasher(expected, FxBuildHasher),
            facts: Vec::with_capacity(expected),
            memo: FxHashMap::default(),
            work_left: usize::MAX,
            unknowns: 0,
            is_for_a: true,
        };
        for op in [Op::Bits(0), Op::Bits(1), Op::Undefined] {
            terms.make(op, &[]);
        }
        terms.work_left = work_limit;
        terms
    }

    pub fn spend(&mut self, work: usize) {
        self.work_left = self.work_left.saturating_sub(work);
    }

    pub fn is_spent(&self) -> bool {
        self.work_left == 0
    }

    /// The term of an operation. The only identity that is applied is commutation.
    pub fn make(&mut self, op: Op, arguments: &[Term]) -> Term {
        self.spend(1 + arguments.len() / 8);
        if self.is_spent() {
            return Term::UNDEFINED;
        }
        let mut node = Node {
            op,
            arguments: Arguments::from_slice(arguments),
        };
        if op.commutes() && arguments[0] > arguments[1] {
            node.arguments.swap(0, 1);
        }
        let (index, is_new) = self.nodes.insert_full(node);
        if is_new {
            let facts = self.facts_of(op, arguments);
            if facts.depth > DEEPEST_CHOICE {
                self.work_left = 0;
            }
            self.facts.push(facts);
        }
        self.facts[index].is_known_to_a |= self.is_for_a;
        Term(index as u32)
    }

    /// Whether the first two of some arguments are more like the others' if they change places.
    pub fn are_crossed(&self, a: &[Term], b: &[Term]) -> bool {
        let likeness =
            |one, other| usize::from(one == other) + usize::from(self.op(one) == self.op(other));
        likeness(a[0], b[1]) + likeness(a[1], b[0]) > likeness(a[0], b[0]) + likeness(a[1], b[1])
    }

    pub fn bits(&mut self, bits: u32) -> Term {
        self.make(Op::Bits(bits), &[])
    }

    pub fn unknown(&mut self) -> Term {
        self.unknowns += 1;
        self.make(Op::Unknown(self.unknowns), &[])
    }

    pub fn op(&self, term: Term) -> Op {
        self.nodes[term.0 as usize].op
    }

    pub fn arguments(&self, term: Term) -> &[Term] {
        &self.nodes[term.0 as usize].arguments
    }

    pub fn facts(&self, term: Term) -> Facts {
        self.facts[term.0 as usize]
    }

    pub fn is_uniform(&self, term: Term) -> bool {
        self.facts(term).is_uniform
    }

    pub fn number(&self, term: Term) -> Option<u32> {
        match self.op(term) {
            Op::Bits(bits) => Some(bits),
            _ => None,
        }
    }

    /// Its arguments, if it is made by this operation.
    pub fn parts<const N: usize>(&self, term: Term, op: Op) -> Option<[Term; N]> {
        let node = &self.nodes[term.0 as usize];
        (node.op == op).then(|| node.arguments[..].try_into().ok())?
    }

    fn facts_of(&self, op: Op, arguments: &[Term]) -> Facts {
        let mut facts = Facts {
            is_uniform: true,
            is_half: self.is_half(op, arguments),
            is_table: matches!(op, Op::Bits(_)),
            is_tainted: op == Op::Undefined,
            paths: 1,
            loops: op.serial().map_or(0, |serial| serial + 1),
            ..Facts::default()
        };
        for &argument in arguments {
            let own = self.facts(argument);
            facts.is_uniform &= own.is_uniform;
            facts.is_tainted |= own.is_tainted;
            facts.loops = facts.loops.max(own.loops);
        }
        facts.is_uniform = op.uniformity().unwrap_or(facts.is_uniform);
        if let (Op::Choice, &[atom, a, b]) = (op, arguments) {
            let [a, b] = [a, b].map(|branch| self.facts(branch));
            facts.is_table = a.is_table && b.is_table;
            facts.paths = a.paths.saturating_add(b.paths);
            facts.depth = 1 + a.depth.max(b.depth);
            facts.newest_atom = Some(atom).max(a.newest_atom).max(b.newest_atom);
        }
        facts
    }
}
