//! Varying fetches: `bary.f`, `flat.b` and `ldlv`.

use super::alu_op::repeated;
use super::arithmetic::Resize;
use super::lanes::Vector;
use super::machine::Machine;
use super::source::{Reading, Source, Target};
use crate::Fault;
use crate::ir3::{Flags, Kind, Opcode, Operand, Rounding};

impl Machine<'_> {
    pub fn varying(&mut self) -> Result<(), Fault> {
        let instruction = &self.op.instruction;
        if instruction.has(Flags::SAT) {
            return Err(Fault::unsupported(format!("(sat) on `{}`", instruction.opcode)));
        }
        self.check_varyings_exist();
        if instruction.opcode == Opcode::Ldlv {
            if instruction.count > 4 {
                return Err(Fault::unsupported("`ldlv` of more than four components"));
            }
            for component in 0..instruction.count as u8 {
                let value = self.flat(instruction.offset.cast_unsigned() + u32::from(component))?;
                self.commit(instruction.dst.advanced(component), value)?;
            }
        } else if !matches!(instruction.dst.kind, Kind::Null(_)) {
            (0..=instruction.repeat).try_for_each(|step| self.fetch_varying(step))?;
        }
        if instruction.has(Flags::EI) {
            self.check_varyings_are_idle();
            self.wave.varyings_freed_by = Some(self.wave.flow.pc);
        }
        Ok(())
    }

    fn fetch_varying(&mut self, step: u8) -> Result<(), Fault> {
        let instruction = &self.op.instruction;
        let Kind::Immediate(location) = repeated(instruction.srcs[0], step).kind else {
            return Err(Fault::unsupported("a varying location that is no immediate"));
        };
        let value = match instruction.opcode {
            Opcode::FlatB => self.flat(location)?,
            _ => {
                let mut value = self.interpolate(location, repeated(instruction.srcs[1], step), step)?;
                if instruction.dst.half {
                    Resize::Narrow(Rounding::Zero).apply(&mut value.values, self.context.launch.finite_halves);
                }
                value
            }
        };
        self.commit_to(Target::new(instruction.dst.advanced(step))?, step, value);
        Ok(())
    }

    fn interpolate(&mut self, location: u32, ij: Operand, delay: u8) -> Result<Vector, Fault> {
        // Mesa routinely lets a repeated bary.f read the second of its pair one slot later.
        let second_delay = delay + u8::from(self.op.instruction.repeat > 0);
        let i = self.fetch_source(&Source::new(ij, Reading::Float)?, delay);
        let j = self.fetch_source(&Source::new(ij.advanced(1), Reading::Float)?, second_delay);
        self.interpolate_at(location, [&i, &j])
    }

    pub fn interpolate_at(&mut self, location: u32, ij: [&Vector; 2]) -> Result<Vector, Fault> {
        let width = self.wave.width;
        let mut value = Vector::splat(0);
        let poison =
            self.host.interpolate(location, ij.map(|axis| &axis.values[..width]), &mut value.values[..width])?;
        value.poison = poison | ij[0].poison | ij[1].poison;
        Ok(value)
    }

    fn flat(&mut self, location: u32) -> Result<Vector, Fault> {
        let mut value = Vector::splat(0);
        value.poison = self.host.flat(location, &mut value.values[..self.wave.width])?;
        Ok(value)
    }
}
