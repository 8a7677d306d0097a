//! The rules about which units may work together in one instruction.

use super::error;
use super::transfer::{self, Place, Transfer, unit_name};
use crate::Finding;
use crate::pp::*;
use crate::rule::RuleId;

pub fn check(
    index: usize,
    instruction: &Instruction,
    transfers: &[Transfer],
    findings: &mut Vec<Finding>,
) {
    let mut site = Site {
        index,
        instruction,
        transfers,
        findings,
    };
    site.check_sources();
    site.check_destinations();
    site.check_companions();
    site.check_side_by_side(Slot::Vmul, Slot::Smul);
    site.check_side_by_side(Slot::Vadd, Slot::Sadd);
}

/// The unit that fills a pipeline register.
fn producer(register: Register) -> Option<Slot> {
    match register {
        Register::CONST0 => Some(Slot::Const0),
        Register::CONST1 => Some(Slot::Const1),
        Register::TEXTURE => Some(Slot::Sampler),
        Register::UNIFORM => Some(Slot::Load),
        Register::VMUL => Some(Slot::Vmul),
        Register::SMUL => Some(Slot::Smul),
        _ => None,
    }
}

fn scalars<'a>(places: impl IntoIterator<Item = &'a Place>) -> impl Iterator<Item = Scalar> {
    places.into_iter().filter_map(|place| match place {
        Place::Register(scalar) => Some(*scalar),
        _ => None,
    })
}

struct Site<'a> {
    index: usize,
    instruction: &'a Instruction,
    transfers: &'a [Transfer],
    findings: &'a mut Vec<Finding>,
}

impl<'a> Site<'a> {
    /// Several lanes of one operand make one finding.
    fn report(&mut self, rule: RuleId, register: Option<String>, message: String, fix: &str) {
        let finding = Finding {
            register,
            ..error(rule, self.index, message, fix)
        };
        let mut own = self
            .findings
            .iter()
            .rev()
            .take_while(|earlier| earlier.instruction == self.index);
        if !own.any(|earlier| (earlier.id, &earlier.register) == (rule, &finding.register)) {
            self.findings.push(finding);
        }
    }

    fn of_unit(&self, unit: Slot) -> impl Iterator<Item = &'a Transfer> + use<'a> {
        self.transfers
            .iter()
            .filter(move |transfer| transfer.unit == unit)
    }

    /// Whether a slot is there, even if what it holds is undefined and so reported already.
    fn is_present(&self, slot: Slot) -> bool {
        self.instruction.has(slot) || self.instruction.overrides.bits.contains_key(&slot)
    }

    fn check_sources(&mut self) {
        for transfer in self.transfers {
            let reader = unit_name(transfer.unit);
            for register in scalars(&transfer.reads).map(|scalar| scalar.register) {
                let name = || Some(register.to_string());
                let is_selecting = self
                    .instruction
                    .alu(transfer.unit)
                    .is_some_and(|alu| alu.op == Op::Sel);
                match producer(register) {
                    None if register.is_reserved() => {
                        let message =
                            format!("{reader} reads {register}, which is not known to exist");
                        self.report(
                            RuleId::ReservedRegister,
                            name(),
                            message,
                            "use one of $0 to $5",
                        );
                    }
                    Some(Slot::Smul) if is_selecting && !self.is_present(Slot::Smul) => {
                        let message =
                            "`sel` has no condition: the scalar multiplier is idle".to_owned();
                        self.report(
                            RuleId::SelectCondition,
                            name(),
                            message,
                            "add `mov.s0` of the condition",
                        );
                    }
                    Some(unit) if !self.is_present(unit) => {
                        let message = format!(
                            "{reader} reads {register}, which this instruction does not fill"
                        );
                        self.report(
                            RuleId::PipelineSource,
                            name(),
                            message,
                            &format!("needs {} here", unit_name(unit)),
                        );
                    }
                    Some(unit)
                        if transfer.unit == Slot::Control
                            || transfer::stage(unit) >= transfer::stage(transfer.unit) =>
                    {
                        let message = format!(
                            "{reader} reads {register} at a stage where it does not hold {}",
                            unit_name(unit)
                        );
                        self.report(
                            RuleId::PipelineSource,
                            name(),
                            message,
                            "move the value to a register first",
                        );
                    }
                    _ => {}
                }
            }
        }
    }

    fn check_destinations(&mut self) {
        let instruction = self.instruction;
        let varying = instruction
            .varying
            .map(|it| (Slot::Varying, it.dest))
            .filter(|it| it.1.register != Register::DISCARD);
        let store = match instruction.store {
            Some(Store::ReadColor(dest) | Store::ReadDepth(dest)) => {
                Some((Slot::Store, dest.into()))
            }
            _ => None,
        };
        for (unit, dest) in instruction
            .alus()
            .map(|(unit, alu)| (unit, alu.dest))
            .chain(varying)
            .chain(store)
        {
            if dest.mask == Mask::NONE || dest.register.is_general() {
                continue;
            }
            let (rule, why) = if dest.register.is_reserved() {
                (RuleId::ReservedRegister, "is not known to exist")
            } else {
                (RuleId::PipelineWrite, "names a pipeline register")
            };
            let name = format!("${}", dest.register.0);
            let message = format!("{} writes {name}, which {why}", unit_name(unit));
            self.report(rule, Some(name), message, "use one of $0 to $5");
        }
    }

    fn check_companions(&mut self) {
        let instruction = self.instruction;
        if instruction.sampler.is_some() && !self.is_present(Slot::Varying) {
            let message = "`texld` has no coordinate: the varying unit is idle".to_owned();
            self.report(
                RuleId::SamplerCoordinate,
                None,
                message,
                "add `load.v ^discard` of the coordinate",
            );
        }
        let derivative = instruction
            .alus()
            .map(|(_, alu)| alu.op)
            .find(|op| op.is_derivative())
            .map(Op::name);
        if let Some(name) = instruction
            .sampler
            .map(|_| "texld")
            .or(derivative)
            .filter(|_| !instruction.sync)
        {
            self.report(
                RuleId::MissingSync,
                None,
                format!("`{name}` needs the whole quad at this instruction"),
                "needs sync",
            );
        }
        if instruction.combiner.is_some() && instruction.branch.is_some() {
            let message = "the combiner and the branch unit share an instruction".to_owned();
            self.report(
                RuleId::CombinerWithBranch,
                None,
                message,
                "branch in the next instruction",
            );
        }
    }

    fn check_side_by_side(&mut self, a: Slot, b: Slot) {
        for (writer, other) in [(a, b), (b, a)] {
            let Some(alu) = self.instruction.alu(writer) else {
                continue;
            };
            let is_written = |scalar: &Scalar| {
                scalar.register.is_general() && alu.dest.scalars().any(|it| it == *scalar)
            };
            let writer_name = unit_name(writer);
            let other_name = unit_name(other);
            if let Some(lane) =
                scalars(self.of_unit(other).flat_map(|it| &it.reads)).find(is_written)
            {
                let message = format!("{other_name} reads {lane} while {writer_name} writes it");
                self.report(
                    RuleId::SideBySideRead,
                    Some(lane.to_string()),
                    message,
                    "move one to another instruction",
                );
            }
            if let Some(lane) =
                scalars(self.of_unit(other).flat_map(|it| &it.writes)).find(is_written)
            {
                let message = format!("{writer_name} and {other_name} both write {lane}");
                self.report(
                    RuleId::SideBySideWrite,
                    Some(lane.to_string()),
                    message,
                    "drop one of the writes",
                );
            }
        }
    }
}
