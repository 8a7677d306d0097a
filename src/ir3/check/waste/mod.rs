//! The flags and nops that no path needs.
//!
//! Two flags may each make the other needless, and so may two nops. So they are tried in address
//! order, and each is judged with the earlier ones already gone: all that is named can be removed
//! at once. That is one such set, and not always the largest.
//!
//! Here every doubt counts for keeping. All of the wave's paths count, slots are counted as Mesa
//! counts them, an access of unknown extent touches everything, and whatever a policy rule asks for
//! stays. So the removal adds no warning either.

mod flags;
mod nops;

use super::access::Reach;
use super::{Program, fixed_by};
use crate::ir3::{Flags, Instruction, Shader};
use crate::rule::RuleId;
use crate::{Finding, Unsupported};

/// What a shader could do without.
#[derive(Clone, Debug)]
pub struct Waste {
    /// A warning for each instruction that has such flags, and for each that has such nops.
    pub findings: Vec<Finding>,
    /// The `(ss)` and `(sy)` flags.
    pub flags: u64,
    /// The idle slots.
    pub nops: u64,
    /// The shader without them.
    pub lean: Shader,
}

impl Shader {
    /// Finds the flags and nops that can all be removed together.
    pub fn waste(&self) -> Result<Waste, Unsupported> {
        let program = Program::new(self, Reach::Possible)?;
        let kept_flags = flags::needed(&program);
        let spare_nops = nops::spare(&program, &kept_flags);
        program.flow.check_effort()?;
        let mut waste = Waste {
            findings: Vec::new(),
            flags: 0,
            nops: 0,
            lean: self.clone(),
        };
        for (index, instruction) in program.flow.instructions() {
            waste.name_flags(index, instruction.flags - kept_flags[index]);
            waste.name_nops(index, instruction, spare_nops[index]);
        }
        let lean = (program.code.iter().zip(kept_flags).zip(spare_nops)).map(
            |((&instruction, flags), spare)| {
                Instruction {
                    flags,
                    ..instruction
                }
                .shortened(spare)
            },
        );
        waste.lean.replace_instructions(&lean.collect::<Vec<_>>());
        Ok(waste)
    }
}

impl Waste {
    fn name_flags(&mut self, index: usize, flags: Flags) {
        if flags.is_empty() {
            return;
        }
        self.flags += u64::from(flags.bits().count_ones());
        let names = super::flag_names(flags);
        let message = format!("no path needs the wait of {names} here");
        self.findings.push(fixed_by(
            Finding::new(RuleId::WasteFlag, index, message),
            None,
            format!("remove {names}"),
        ));
    }

    fn name_nops(&mut self, index: usize, instruction: &Instruction, spare: u8) {
        if spare == 0 {
            return;
        }
        self.nops += u64::from(spare);
        let idle = instruction.idle_slots();
        let plural = if spare == 1 { "" } else { "s" };
        let message = format!("no path needs {spare} of the {idle} idle slots here");
        self.findings.push(fixed_by(
            Finding::new(RuleId::WasteNop, index, message),
            None,
            format!("remove {spare} nop{plural}"),
        ));
    }
}
