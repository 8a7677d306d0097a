//! Follows two unequal terms down to the first instruction of B at which they part.
//!
//! The search descends into both terms for as long as they have the same form. It stops at a value
//! that A has too, which B has then read in the wrong place, or at an operation that differs.
//! A loop's variables lead to the values that set their classes apart, in the round in which all
//! else was still equal.

use rustc_hash::{FxHashMap, FxHashSet};
use shadersim::BoundShader;
use shadersim::storage::Storage;

use crate::induction::Class;
use crate::journal::Entry;
use crate::outcome::{Obstacle, Parting};
use crate::term::{Op, Term, Terms};

/// One side's code, and where each value first appears in it.
pub struct Witness<'a> {
    shader: &'a BoundShader,
    entries: &'a [Entry],
    origins: FxHashMap<Term, Entry>,
}

impl<'a> Witness<'a> {
    pub fn new(terms: &Terms, shader: &'a BoundShader, entries: &'a [Entry]) -> Self {
        let mut origins = FxHashMap::default();
        for &entry in entries {
            origins.entry(entry.value).or_insert(entry);
            // A comparison writes a choice between numbers, and so is the origin of its atom.
            if let Some([atom, ..]) = terms
                .as_choice(entry.value)
                .filter(|_| terms.facts(entry.value).is_table)
            {
                origins.entry(atom).or_insert(entry);
            }
        }
        Self {
            shader,
            entries,
            origins,
        }
    }

    fn maker(&self, value: Term) -> Option<usize> {
        let origin = self.origins.get(&value)?;
        origin.writes.then_some(origin.index)
    }

    fn instruction(&self, index: usize) -> String {
        let listing = self.shader.partial_listing(|wanted| wanted == index);
        let text = listing.instructions().nth(index).unwrap_or_default();
        format!("instruction {index} (`{}`)", text.trim())
    }

    /// A value in words. `side` is what this side is called.
    fn describe(&self, terms: &Terms, value: Term, side: &str) -> String {
        let first = terms.arguments(value).first().copied();
        let origin = self.origins.get(&value);
        match (terms.op(value), origin) {
            (Op::Bits(bits), _) if self.shader.as_ir3().is_none() => {
                format!("the number {:?}", f32::from_bits(bits))
            }
            (Op::Bits(bits), _) => format!("the number {bits:#x}"),
            (Op::Undefined, _) => "a value that nothing wrote".to_owned(),
            (Op::Overwritten | Op::Unknown(_) | Op::OfLastLanes(_), _) => {
                "what other lanes, or the preamble, may have written there".to_owned()
            }
            (Op::Shared, _) if origin.is_none_or(|origin| !origin.writes) => {
                self.describe(terms, first.unwrap_or(Term::UNDEFINED), side)
            }
            (Op::Lanes, _) if first == Some(Term::TRUE) => "all lanes".to_owned(),
            (Op::Lanes | Op::Within(_), _) => format!("the lanes that get there in {side}"),
            (
                op @ (Op::Input { .. } | Op::Carried { .. }),
                Some(Entry {
                    storage: Some(storage),
                    writes: false,
                    ..
                }),
            ) => {
                let when = if op.is_carried() {
                    "the head of a loop"
                } else {
                    "entry"
                };
                format!("what {side}'s {storage} holds at {when}")
            }
            (_, Some(entry)) if entry.writes => {
                format!("the result of {side}'s {}", self.instruction(entry.index))
            }
            (Op::Choice | Op::Sealed, _) => "a value that depends on the path".to_owned(),
            (Op::Tuple, _) => "memory that nothing has changed or ordered".to_owned(),
            _ => match first {
                Some(first) => self.describe(terms, first, side),
                None => "an input".to_owned(),
            },
        }
    }
}

/// Two terms that should be equal.
#[derive(Clone, Copy)]
struct Lead {
    pair: [Term; 2],
    /// The instruction of B that uses them.
    user: usize,
    /// What that instruction gives on each side.
    results: [Term; 2],
    /// The first of its operands on the way here.
    operand: Option<Term>,
}

pub struct Search<'a> {
    pub terms: &'a Terms,
    pub classes: &'a [Class],
    pub sides: [Witness<'a>; 2],
}

impl Search<'_> {
    /// `user` is the instruction of B that needs the two to be equal.
    pub fn parting(&self, pair: [Term; 2], user: usize) -> (Obstacle, Parting) {
        let start = Lead {
            pair,
            user,
            results: pair,
            operand: None,
        };
        let reads = self.sides[1].entries.iter().filter(|entry| !entry.writes);
        let reads = FxHashSet::from_iter(reads.map(|entry| (entry.index, entry.value)));
        let mut seen = FxHashSet::default();
        let mut open = vec![start];
        let mut first: Option<Lead> = None;
        while let Some(mut lead) = open.pop() {
            let [expected, found] = lead.pair;
            if expected == found || expected == Term::UNDEFINED || !seen.insert(lead.pair) {
                continue;
            }
            if lead.operand.is_none() && reads.contains(&(lead.user, found)) {
                lead.operand = Some(found);
            }
            let is_new = !self.terms.facts(found).is_known_to_a;
            if let Some(user) = self.sides[1].maker(found).filter(|_| is_new) {
                lead = Lead {
                    user,
                    results: lead.pair,
                    operand: None,
                    ..lead
                };
            }
            let deeper = self.deeper(lead.pair, is_new);
            if deeper.is_empty() && first.is_none_or(|first| lead.user < first.user) {
                first = Some(lead);
            }
            open.extend(deeper.into_iter().map(|pair| Lead { pair, ..lead }));
        }
        self.conclude(first.unwrap_or(start))
    }

    /// The pairs whose difference would explain that of this one.
    fn deeper(&self, pair: [Term; 2], is_new: bool) -> Vec<[Term; 2]> {
        let terms = self.terms;
        if let Some(earlier) = self.before_a_loop(pair) {
            return vec![earlier];
        }
        let [expected, found] = pair;
        let opened = pair.map(|term| match (terms.op(term), terms.arguments(term)) {
            (Op::Sealed, &[inner]) => inner,
            _ => term,
        });
        let mut pairs = Vec::new();
        if opened != pair {
            pairs.push(opened);
        } else if let Some(atom) = terms.top_atom(&pair) {
            let [a, b] = pair.map(|term| terms.branches(term, atom));
            let by_paths = [[a[0], b[0]], [a[1], b[1]]];
            match self.other_atoms(pair) {
                Some(atoms) => pairs.push(atoms),
                None if is_new || a[0] != a[1] && b[0] != b[1] => pairs.extend(by_paths),
                None => {}
            }
        } else if is_new && terms.op(expected) == terms.op(found) {
            let [a, mut b] = pair.map(|term| terms.arguments(term).to_vec());
            if a.len() == b.len() {
                if terms.op(found).commutes() && terms.are_crossed(&a, &b) {
                    b.swap(0, 1);
                }
                pairs.extend(a.into_iter().zip(b).map(<[Term; 2]>::from));
            }
        }
        let is_mask = matches!(terms.op(found), Op::Lanes | Op::Within(_));
        pairs.retain(|&pair| pair[0] != pair[1] && (!is_mask || self.other_atoms(pair).is_some()));
        pairs
    }

    /// The first condition that only A's choices test, and the first new one of B's.
    fn other_atoms(&self, pair: [Term; 2]) -> Option<[Term; 2]> {
        let [a, b] = pair.map(|term| self.terms.atoms(term));
        let is_new = |atom: &&Term| !self.terms.facts(**atom).is_known_to_a;
        let found = *b.iter().find(is_new)?;
        let others = a.difference(&b).copied();
        let expected = others.min_by_key(|&atom| self.terms.op(atom) != self.terms.op(found))?;
        Some([expected, found])
    }

    /// For the variables of a loop, their values at entry or else those that set them apart.
    fn before_a_loop(&self, pair: [Term; 2]) -> Option<[Term; 2]> {
        let terms = self.terms;
        let lineages = pair.map(|term| self.lineage(term));
        if lineages.iter().all(Vec::is_empty) {
            return None;
        }
        let entry = |term: Term| match terms.op(term) {
            Op::Carried { .. } => terms.arguments(term)[0],
            _ => term,
        };
        let entries = pair.map(entry);
        if entries[0] != entries[1] {
            let is_new = !terms.facts(pair[1]).is_known_to_a;
            return is_new.then_some(entries);
        }
        let [a, b] = &lineages;
        let shared = a.iter().zip(b).take_while(|(a, b)| a == b).count();
        Some([0, 1].map(|side| match lineages[side].get(shared) {
            Some(&class) => self.classes[class as usize].next_value,
            None => entries[side],
        }))
    }

    /// The classes that a loop's variable has been in, from the first.
    fn lineage(&self, term: Term) -> Vec<u32> {
        let Op::Carried { class, .. } = self.terms.op(term) else {
            return Vec::new();
        };
        let parent = |&class: &u32| self.classes[class as usize].parent;
        let mut lineage = Vec::from_iter(std::iter::successors(Some(class), parent));
        lineage.reverse();
        lineage
    }

    fn conclude(&self, lead: Lead) -> (Obstacle, Parting) {
        let terms = self.terms;
        let is_mask = matches!(terms.op(lead.pair[1]), Op::Lanes | Op::Within(_));
        let misread = lead.operand.and_then(|operand| self.misread(lead, operand));
        let is_operand = misread.is_some() || terms.facts(lead.pair[1]).is_known_to_a;
        let shown = if is_mask || is_operand {
            lead.pair
        } else {
            lead.results
        };
        let mut found = self.sides[1].describe(terms, shown[1], "B");
        if let Some((storage, _)) = misread {
            found = format!("{found}, in {storage}");
        }
        let parting = Parting {
            index: misread.map_or(lead.user, |(_, index)| index),
            expected: self.sides[0].describe(terms, shown[0], "A"),
            found,
        };
        let obstacle = if is_mask {
            Obstacle::OtherLanes
        } else {
            Obstacle::OtherValue
        };
        (obstacle, parting)
    }

    /// Where the wrong operand was read from, and who is to blame. That is its last writer if that
    /// has overwritten the right value, or has copied the wrong one to where A has the right one.
    fn misread(&self, lead: Lead, operand: Term) -> Option<(Storage, usize)> {
        let [expected, found] = lead.pair;
        let entries = self.sides[1].entries;
        let is_it = |it: &Entry| !it.writes && it.index == lead.user && it.value == operand;
        let position = entries.iter().position(is_it)?;
        let storage = entries[position].storage?;
        let covers = |it: &&Entry| it.writes && it.storage.is_some_and(|it| it.overlaps(storage));
        let mut writes = entries[..position].iter().rev().filter(covers);
        let Some(writer) = writes.next().filter(|it| it.value == found) else {
            return Some((storage, lead.user));
        };
        let has_expected = |it: &Entry| it.storage == Some(storage) && it.value == expected;
        let overwrites = writes.next().is_some_and(has_expected);
        let is_copy =
            self.sides[1].maker(found) != Some(writer.index) || self.terms.number(found).is_some();
        let is_misplaced =
            found == Term::UNDEFINED || self.sides[0].entries.iter().any(has_expected);
        let miscopies = is_copy && is_misplaced;
        let culprit = if overwrites || miscopies {
            writer.index
        } else {
            lead.user
        };
        Some((storage, culprit))
    }
}
