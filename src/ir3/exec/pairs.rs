//! Waves that run in pairs.
//!
//! The two waves of a pair part at a branch as the lanes of one wave do, and need a `(jp)` to meet
//! again. Here each wave runs alone, and nothing says which two the GPU would pair. So any two of a
//! workgroup, or of a draw, count as a pair up to the first branch at which they differ.

use super::machine::Machine;
use super::record::Breach;
use crate::ir3::semantics::lanes::LaneMask;
use crate::rule::RuleId;

/// Waves are compared at no more branches than these.
const MOST_DECISIONS: usize = 1 << 16;

/// What a wave did at a branch.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Decision {
    branch: usize,
    some_take_it: bool,
    some_stay: bool,
}

impl Machine<'_> {
    /// At a branch that these lanes take.
    pub fn check_pair(&mut self, taken: LaneMask, target: usize) {
        let flow = &self.wave.flow;
        let Some(agreements) = self.wave.agreements.filter(|_| !self.wave.in_preamble) else {
            return;
        };
        let own = Decision {
            branch: flow.pc,
            some_take_it: flow.active & taken != 0,
            some_stay: flow.active & !taken != 0,
        };
        if agreements == self.context.decisions.len() {
            self.context.decisions.push(own);
        }
        let other = self.context.decisions[agreements];
        self.wave.agreements =
            Some(agreements + 1).filter(|&it| own == other && it < MOST_DECISIONS);

        let is_split = |it: Decision| it.some_take_it == it.some_stay;
        let go_apart =
            own != other && own.branch == other.branch && !is_split(own) && !is_split(other);
        let join = self.program.ops.get(target.max(flow.pc + 1));
        if go_apart && target != flow.pc + 1 && join.is_some_and(|op| !op.meaning.rejoins) {
            let breach = Breach {
                rule: RuleId::JpPair,
                lanes: flow.active,
                producer: None,
                register: None,
            };
            self.report(breach, || {
                (
                    "two waves go different ways here, and the later way has no (jp)".into(),
                    Some("needs (jp) there".into()),
                )
            });
        }
    }
}
