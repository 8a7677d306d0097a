//! Varying fetches: `bary.f`, `flat.b` and `ldlv`.

use super::alu::repeated;
use super::source::{Reading, Source, Target};
use crate::Unsupported;
use crate::ir3::{Flags, Instruction, Kind, Opcode};

/// The scalar varyings that one instruction fetches.
#[derive(Clone, Debug)]
pub struct VaryingFetch {
    /// They take effect one after the other.
    pub steps: Vec<VaryingStep>,
    /// `(ei)`: afterwards the varyings are gone.
    pub frees_varyings: bool,
}

/// The fetch of one scalar.
#[derive(Clone, Debug)]
pub struct VaryingStep {
    pub location: u32,
    /// The barycentric coordinates to interpolate at. Without them, it is the bits at the provoking
    /// vertex.
    pub weights: Option<[Source; 2]>,
    /// Whether the value is a float that is rounded towards zero to an f16.
    pub narrows: bool,
    pub target: Target,
    /// Which repetition of the instruction it belongs to.
    pub repetition: u8,
}

impl VaryingFetch {
    pub(super) fn of(instruction: &Instruction) -> Result<Self, Unsupported> {
        if instruction.has(Flags::SAT) {
            return Err(Unsupported(format!("(sat) on `{}`", instruction.opcode)));
        }
        let steps = match instruction.dst.kind {
            _ if instruction.opcode == Opcode::Ldlv => vector(instruction),
            Kind::Null(_) => Ok(Vec::new()),
            _ => (0..=instruction.repeat)
                .map(|repetition| scalar(instruction, repetition))
                .collect(),
        };
        Ok(Self {
            steps: steps?,
            frees_varyings: instruction.has(Flags::EI),
        })
    }
}

fn vector(instruction: &Instruction) -> Result<Vec<VaryingStep>, Unsupported> {
    if instruction.count > 4 {
        return Err(Unsupported(
            "`ldlv` of more than four components".to_owned(),
        ));
    }
    let mut steps = Vec::new();
    for component in 0..instruction.count as u8 {
        steps.push(VaryingStep {
            location: instruction.offset.cast_unsigned() + u32::from(component),
            weights: None,
            narrows: false,
            target: Target::new(instruction.dst.advanced(component))?,
            repetition: 0,
        });
    }
    Ok(steps)
}

fn scalar(instruction: &Instruction, repetition: u8) -> Result<VaryingStep, Unsupported> {
    let Kind::Immediate(location) = repeated(instruction.srcs[0], repetition).kind else {
        return Err(Unsupported(
            "a varying location that is no immediate".to_owned(),
        ));
    };
    let weights = if instruction.opcode == Opcode::BaryF {
        let first = repeated(instruction.srcs[1], repetition);
        Some([
            Source::new(first, Reading::Float)?,
            Source::new(first.advanced(1), Reading::Float)?,
        ])
    } else {
        None
    };
    Ok(VaryingStep {
        location,
        weights,
        narrows: weights.is_some() && instruction.dst.half,
        target: Target::new(instruction.dst.advanced(repetition))?,
        repetition,
    })
}
