//! Which branches are known to split a wave.
//!
//! Where waves run in pairs, every branch has a `(jp)`, so that mark no longer tells which ones the
//! compiler expects to part lanes. A branch is sure to be one of those if its condition is computed
//! from an input of the lane's own. The others are taken to keep the wave together, so that no
//! finding rests on a path that the wave may not have.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use super::Program;
use super::access::masked;
use super::storage::{CONSTS, File, Span};
use crate::ir3::{Instruction, Opcode};

/// Values are followed through this many bytes of spill slots.
const SPILL_BYTES: usize = 4096;
const PLACES: usize = CONSTS as usize + SPILL_BYTES / 2;

/// The places whose values can differ between lanes: the cells of the registers, and then the
/// halves of the spill slots.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct Varied([u128; PLACES.div_ceil(128)]);

/// The places of a span that each lane has for itself.
fn own_places(span: Span) -> Range<usize> {
    match span.file {
        File::Lane | File::Address | File::Predicate => span.start.into()..span.end.into(),
        File::Shared | File::Varyings | File::Const => 0..0,
    }
}

/// The places that `ldp` or `stp` names, if its address is the base of the spill slots.
fn spill_slots(instruction: &Instruction) -> Range<usize> {
    let first = usize::try_from(instruction.offset).unwrap_or(SPILL_BYTES);
    let bytes = usize::from(instruction.count) * usize::from(instruction.ty.bytes());
    let place = |byte: usize| usize::from(CONSTS) + byte.min(SPILL_BYTES) / 2;
    place(first)..place(first + bytes)
}

impl Varied {
    fn holds_any(&self, mut places: Range<usize>) -> bool {
        places.any(|place| self.0[place / 128] >> (place % 128) & 1 != 0)
    }

    fn set(&mut self, places: Range<usize>, varies: bool) {
        for place in places {
            let word = &mut self.0[place / 128];
            *word = *word & !(1 << (place % 128)) | u128::from(varies) << (place % 128);
        }
    }

    /// Passes an instruction, and returns whether what it reads can differ between lanes.
    fn pass(&mut self, program: &Program, index: usize) -> bool {
        use Opcode::*;
        let instruction = &program.code[index];
        let opcode = instruction.opcode;
        let is_varied = |span: Span| self.holds_any(own_places(span));
        let varies = matches!(opcode, BaryF | FlatB | Ldlv | Getfiberid | Getone | Getlast)
            || opcode.atomic().is_some()
            || opcode == Ldp && self.holds_any(spill_slots(instruction))
            || (program.accesses.reads(index)).any(|read| is_varied(read.span));
        if opcode == Stp
            && !Span::of(instruction.address(), 1, program.profile).is_some_and(is_varied)
        {
            self.set(spill_slots(instruction), varies);
        }
        for write in program.accesses.writes(index) {
            self.set(own_places(write.span), varies);
        }
        varies
    }

    fn union(self, other: Self) -> Self {
        Self(std::array::from_fn(|word| self.0[word] | other.0[word]))
    }

    fn at_entry(program: &Program) -> Self {
        let directives = &program.shader.directives;
        let inputs = directives.inputs.iter().map(|it| (it.register, it.mask));
        let fetched = directives
            .prefetches
            .iter()
            .map(|it| (it.register, it.mask));
        let id = directives.invocation_id.map(|first| (first, 0b111));
        let mut varied = Self::default();
        for (first, mask) in inputs.chain(fetched).chain(id) {
            for span in masked(first, mask, program.profile) {
                varied.set(own_places(span), true);
            }
        }
        varied
    }
}

/// The places of those branches.
pub fn divergent_branches(program: &Program) -> BTreeSet<usize> {
    use Opcode::*;
    let mut divergent = BTreeSet::new();
    let mut at_targets = BTreeMap::from([(0, Varied::at_entry(program))]);
    let mut open = BTreeSet::from([0]);
    while let Some(start) = open.pop_first().filter(|_| program.flow.spend_effort()) {
        let mut varied = at_targets[&start];
        for (index, instruction) in program.code.iter().enumerate().skip(start) {
            let varies = varied.pass(program, index);
            if varies && matches!(instruction.opcode, Br | Braa | Brao | Getone | Getlast) {
                divergent.insert(index);
            }

            let next = Some(index + 1)
                .filter(|&next| program.flow.falls_through(index) && next < program.code.len());
            let join = next.filter(|&next| program.flow.is_target(next));
            let edges = program.flow.edges_from(index).iter();
            for target in edges
                .filter(|it| !it.physical_only)
                .map(|it| it.to)
                .chain(join)
            {
                let merged = at_targets
                    .get(&target)
                    .map_or(varied, |it| it.union(varied));
                if at_targets.insert(target, merged) != Some(merged) {
                    open.insert(target);
                }
            }
            if next.is_none() || join.is_some() {
                break;
            }
        }
    }
    divergent
}
