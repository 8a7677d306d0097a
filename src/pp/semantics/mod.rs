//! What each instruction means: typed operations on the lanes of registers.
//!
//! # The model
//!
//! An instruction is a trip down a pipeline, and [`Meaning::of`] writes that trip out. The fields
//! of a [`Meaning`] take effect in the order in which they stand, and each sees what the earlier
//! ones wrote:
//!
//! 1. The constants, the varying unit, the sampler and the load fill registers.
//! 2. Three [`Stage`]s compute. Within a stage every [`Calculation`] reads before any writes.
//! 3. A store goes to the stack, and the thread takes its [`Exit`].
//! 4. The pipeline registers expire.
//!
//! Swizzles and masks are gone by then: a calculation is one [`Function`] of single lanes. For
//! example, `mul.v0 $1.xy $2.yx ^uniform` is two calculations in the stage of the multipliers. The
//! first takes `$2.y` and `^uniform.x`, and gives `$1.x`.
//!
//! What a function computes is in [`arithmetic`] and [`fp16`], and where a thread goes next is in
//! [`flow`].
//!
//! # What it leaves out
//!
//! A meaning says nothing of cycles. Where an instruction breaks a rule about which unit may see
//! another's result, it is the likeliest outcome. A slot whose effect is not known has no meaning,
//! and is [`Unsupported`], by name.

#![allow(missing_docs)]

pub mod arithmetic;
pub mod flow;
pub mod fp16;
pub mod numbering;

mod stage;

use smallvec::SmallVec;

pub use self::stage::{Argument, Calculation, Function, MOST_CALCULATIONS, Stage};
use super::{
    Address, Branch, Condition, Dest, Instruction, Load, Mask, Projection, Register, Sampler,
    Scalar, Store, Target, Varying, VaryingSource,
};
use crate::Unsupported;

/// What one instruction does.
#[derive(Clone, Debug)]
pub struct Meaning {
    /// The values of `^const0` and `^const1`.
    pub constants: SmallVec<[(Register, [f32; 4]); 2]>,
    pub varying: Option<VaryingFetch>,
    /// It takes the coordinate of `varying`, and fills `^texture`.
    pub sampler: Option<Sampler>,
    /// It fills `^uniform`.
    pub load: Option<Load>,
    pub multipliers: Stage,
    pub adders: Stage,
    pub combiner: Stage,
    pub store: Option<StackStore>,
    pub exit: Exit,
    /// The pipeline registers that it fills. Afterwards they count as never written.
    pub expiring: SmallVec<[Register; 6]>,
}

/// The work of the varying unit.
#[derive(Clone, Copy, Debug)]
pub struct VaryingFetch {
    pub source: VaryingSource,
    /// The lane by which the others are divided.
    pub divisor: Option<u8>,
    /// The lanes that go to the sampler, at full precision.
    pub coordinate: Mask,
    /// The lanes that go to a register, rounded to fp16.
    pub dest: Dest,
}

/// A store of consecutive lanes to the thread's stack.
#[derive(Clone, Copy, Debug)]
pub struct StackStore {
    pub address: Address,
    pub first: Scalar,
}

/// Where a thread goes after an instruction.
#[derive(Clone, Copy, Debug)]
pub struct Exit {
    pub jump: Option<Jump>,
    /// What becomes of a thread that does not jump.
    pub otherwise: Onward,
}

/// A branch that can be taken.
#[derive(Clone, Copy, Debug)]
pub struct Jump {
    pub condition: Condition,
    /// The lanes that are compared, unless the condition is [`Condition::Always`].
    pub compared: [Scalar; 2],
    /// `None` if no instruction begins there.
    pub target: Option<usize>,
}

/// What becomes of a thread that does not jump.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Onward {
    Next,
    /// It ends, and hands over its outputs.
    Finish,
    /// It ends, and its fragment is dropped.
    Discard,
}

impl Meaning {
    /// The meaning of an instruction.
    pub fn of(instruction: &Instruction) -> Result<Self, Unsupported> {
        if let Some(what) = unknown_part(instruction) {
            return Err(Unsupported(what));
        }
        let mut constants = SmallVec::new();
        for (register, bits) in [Register::CONST0, Register::CONST1]
            .into_iter()
            .zip(instruction.constants)
        {
            constants.extend(bits.map(|bits| (register, bits.map(fp16::from_bits))));
        }
        let store = match instruction.store {
            Some(Store::Temporary(address, first)) => Some(StackStore { address, first }),
            _ => None,
        };
        Ok(Self {
            constants,
            varying: instruction
                .varying
                .map(|varying| VaryingFetch::of(varying, instruction.sampler.is_some())),
            sampler: instruction.sampler,
            load: instruction.load,
            multipliers: Stage::of_multipliers(instruction),
            adders: Stage::of_adders(instruction),
            combiner: Stage::of_combiner(instruction),
            store,
            exit: Exit::of(instruction),
            expiring: pipeline_registers(instruction),
        })
    }
}

impl VaryingFetch {
    fn of(varying: Varying, feeds_sampler: bool) -> Self {
        let projection = match varying.source {
            VaryingSource::Interpolated(_, projection) | VaryingSource::Register(_, projection) => {
                projection
            }
            _ => Projection::None,
        };
        let divisor = match projection {
            Projection::DivideByZ => Some(2),
            Projection::DivideByW => Some(3),
            _ => None,
        };
        Self {
            source: varying.source,
            divisor,
            coordinate: if feeds_sampler {
                varying.coordinate_lanes()
            } else {
                Mask::NONE
            },
            dest: if varying.dest.register == Register::DISCARD {
                Dest::NONE
            } else {
                varying.dest
            },
        }
    }

    /// The lanes that go anywhere.
    pub fn lanes(&self) -> Mask {
        Mask(self.dest.mask.0 | self.coordinate.0)
    }
}

impl Exit {
    fn of(instruction: &Instruction) -> Self {
        let jump = match instruction.branch {
            Some(Branch::Jump {
                condition,
                args,
                target,
            }) if condition != Condition::Never => {
                let target = match target {
                    Target::Instruction(index) => Some(index),
                    Target::Word(_) => None,
                };
                Some(Jump {
                    condition,
                    compared: args,
                    target,
                })
            }
            _ => None,
        };
        let otherwise = match instruction.branch {
            Some(Branch::Discard) => Onward::Discard,
            _ if instruction.stop => Onward::Finish,
            _ => Onward::Next,
        };
        Self { jump, otherwise }
    }
}

fn pipeline_registers(instruction: &Instruction) -> SmallVec<[Register; 6]> {
    let filled = [
        instruction.constants[0].map(|_| Register::CONST0),
        instruction.constants[1].map(|_| Register::CONST1),
        instruction.sampler.map(|_| Register::TEXTURE),
        instruction.load.map(|_| Register::UNIFORM),
        instruction.vmul.map(|_| Register::VMUL),
        instruction.smul.map(|_| Register::SMUL),
    ];
    filled.into_iter().flatten().collect()
}

/// The name of something in an instruction whose effect is not known.
fn unknown_part(instruction: &Instruction) -> Option<String> {
    if let Some((slot, bits)) = instruction.undefined_slots().next() {
        return Some(format!("the undefined PP {} slot {bits:#x}", slot.name()));
    }
    let normalizes = |varying: Varying| {
        matches!(
            varying.source,
            VaryingSource::Register(_, Projection::Normalize)
        )
    };
    let name = match instruction.store {
        Some(Store::ReadColor(_)) => "fb_color",
        Some(Store::ReadDepth(_)) => "fb_depth",
        _ if instruction.varying.is_some_and(normalizes) => "load.v normalize",
        _ => instruction
            .alus()
            .map(|(_, alu)| alu.op)
            .find(|op| !op.is_executed())?
            .name(),
    };
    Some(format!("the PP operation `{name}`"))
}
