//! Which branches are known to split a wave.
//!
//! Where waves run in pairs, every branch has a `(jp)`, so that mark no longer tells which ones the
//! compiler expects to part lanes. A branch is sure to be one of those if its condition is computed
//! from an input of the lane's own. The others are taken to keep the wave together, so that no
//! finding rests on a path that the wave may not have.

use std::collections::{BTreeMap, BTreeSet};

use super::Program;
use super::access::masked;
use super::storage::{CONSTS, File, Span};
use crate::ir3::Opcode;

/// The cells whose values can differ between lanes.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct Varied([u128; (CONSTS as usize).div_ceil(128)]);

impl Varied {
    fn holds_any(&self, span: Span) -> bool {
        let holds = |cell: u16| self.0[usize::from(cell / 128)] >> (cell % 128) & 1 != 0;
        span.file != File::Const && span.cells().any(holds)
    }

    fn set(&mut self, span: Span, varies: bool) {
        if matches!(span.file, File::Lane | File::Address | File::Predicate) {
            for cell in span.cells() {
                let word = &mut self.0[usize::from(cell / 128)];
                *word = *word & !(1 << (cell % 128)) | u128::from(varies) << (cell % 128);
            }
        }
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
                varied.set(span, true);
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
            let opcode = instruction.opcode;
            let varies = matches!(opcode, BaryF | FlatB | Ldlv | Getfiberid | Getone | Getlast)
                || opcode.atomic().is_some()
                || (program.accesses.reads(index)).any(|read| varied.holds_any(read.span));
            for write in program.accesses.writes(index) {
                varied.set(write.span, varies);
            }
            if varies && matches!(opcode, Br | Braa | Brao | Getone | Getlast) {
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
