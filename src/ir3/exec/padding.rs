//! The nops that some chips need after predication, along the path that a wave really takes.

use super::machine::Machine;
use super::record::Breach;
use crate::finding::more_nops;
use crate::ir3::Opcode;
use crate::rule::RuleId;

impl Machine<'_> {
    /// At `predt` or `predf`, before it takes effect.
    pub fn check_nops_after_predicate(&mut self) {
        let is_second = self.wave.flow.predicated_on.is_some();
        if is_second && self.program.profile.features.pred_second_quirk {
            self.check_nops(RuleId::PredSecond, 4);
        }
    }

    /// At `prede`.
    pub fn check_nops_after_predication(&mut self) {
        if self.program.profile.features.pred_end_quirk {
            self.check_nops(RuleId::PredEnd, 6);
        }
    }

    /// Only nops and jumps may fill the slots, so the path is known before the wave takes it.
    fn check_nops(&mut self, mut rule: RuleId, needed: u32) {
        let start = self.wave.flow.pc;
        let mut flow = None;
        let mut found = 0;
        let mut index = start + 1;
        while let Some(op) = self.program.ops.get(index).filter(|_| found < needed) {
            let instruction = &op.instruction;
            index = match (instruction.opcode, instruction.target(index)) {
                (Opcode::Nop, _) => index + 1,
                (Opcode::Jump, Some(target)) => {
                    let flow = flow.get_or_insert_with(|| self.wave.flow.clone());
                    flow.skip_to(index);
                    let next = flow.jump(target);
                    if next != target && rule == RuleId::PredEnd {
                        rule = RuleId::PredEndParked;
                    }
                    next
                }
                _ => {
                    let breach = Breach {
                        rule,
                        lanes: self.wave.flow.launched,
                        producer: Some(start),
                        register: None,
                    };
                    let [name, cause] =
                        [instruction, &self.op.instruction].map(|it| it.opcode.mnemonic());

                    let cycle = self.wave.clock.cycle + u64::from(found) + 1;
                    return self.recorder.report(breach, index, cycle, || {
                        let fix = more_nops((needed - found).into());
                        (
                            format!("{name} follows {cause} after {found} of {needed} nops"),
                            Some(fix),
                        )
                    });
                }
            };
            found += u32::from(instruction.slots());
        }
    }
}
