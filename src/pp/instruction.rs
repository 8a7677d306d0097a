//! One instruction: a slot for each unit of the pipeline, any of which may be empty.
//!
//! The units run in the order varying, sampler, load, both multipliers, both adders, combiner,
//! store, branch. What one of them writes is visible to the later ones in the same instruction.

use std::collections::BTreeMap;

use half::f16;
use serde::Deserialize;

use super::opcode::alu_opcode;
use super::{Address, Dest, Mask, Op, Register, Scalar, Source};

/// A part of an instruction's encoding, in the order in which the parts are packed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize)]
#[serde(rename_all = "lowercase")]
#[allow(missing_docs)]
pub enum Slot {
    Control,
    Varying,
    Sampler,
    Load,
    Vmul,
    Smul,
    Vadd,
    Sadd,
    Combiner,
    Store,
    Branch,
    Const0,
    Const1,
    /// The bits that fill the last word.
    Padding,
}

impl Slot {
    /// The slots that the control word can name, in the order of its bits.
    pub const OPTIONAL: [Self; 12] = {
        use Slot::*;
        [
            Varying, Sampler, Load, Vmul, Smul, Vadd, Sadd, Combiner, Store, Branch, Const0, Const1,
        ]
    };
    /// The units that take an [`Alu`].
    pub const ALUS: [Self; 5] = [
        Slot::Vmul,
        Slot::Smul,
        Slot::Vadd,
        Slot::Sadd,
        Slot::Combiner,
    ];

    /// Its name in `isa/pp` and after `bits.` in assembly.
    pub fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }

    /// What lima appends to the mnemonics of an ALU.
    pub fn suffix(self) -> &'static str {
        match self {
            Slot::Vmul => "v0",
            Slot::Smul => "s0",
            Slot::Vadd => "v1",
            Slot::Sadd => "s1",
            Slot::Combiner => "s2",
            _ => "",
        }
    }
}

/// What the varying unit does to a value on its way to the sampler.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Projection {
    /// Nothing.
    None,
    /// Divide by the z lane.
    DivideByZ,
    /// Divide by the w lane.
    DivideByW,
    /// Prepare a direction for a cube map.
    Cube,
    /// Scale to unit length. Only a register can be normalised.
    Normalize,
}

/// What the varying unit reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum VaryingSource {
    /// A varying.
    Interpolated(Address, Projection),
    /// A register, to use as a texture coordinate.
    Register(Source, Projection),
    /// `gl_FragCoord`, with w not yet inverted.
    FragCoord,
    /// `gl_PointCoord`
    PointCoord,
    /// `gl_FrontFacing`, as 1 or 0.
    FrontFacing,
}

impl VaryingSource {
    /// Whether it is prepared as the direction for a cube map.
    pub fn is_for_cube(self) -> bool {
        matches!(
            self,
            Self::Interpolated(_, Projection::Cube) | Self::Register(_, Projection::Cube)
        )
    }
}

/// The varying unit's work. Its result is also the sampler's coordinate.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Varying {
    /// Where the value goes; [`Register::DISCARD`] keeps it out of the registers.
    pub dest: Dest,
    /// Where it comes from.
    pub source: VaryingSource,
}

impl Varying {
    /// The lanes that count as a texture coordinate: those of the mask, up to z. Lima gives a
    /// coordinate from a register no mask, and repeats x in the lanes that the texture does not
    /// use.
    pub fn coordinate_lanes(self) -> Mask {
        match Mask(self.dest.mask.0 & Mask::first(3).0) {
            Mask::NONE => Mask::first(3),
            lanes => lanes,
        }
    }
}

/// How the sampler picks a mip level.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Lod {
    /// From the coordinate's derivatives.
    Implicit,
    /// From the derivatives, plus this.
    Bias(Scalar),
    /// This level.
    Explicit(Scalar),
}

impl Lod {
    /// The register lane that it reads.
    pub fn scalar(self) -> Option<Scalar> {
        match self {
            Lod::Implicit => None,
            Lod::Bias(scalar) | Lod::Explicit(scalar) => Some(scalar),
        }
    }
}

/// A texture fetch into `^texture`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Sampler {
    /// The texture descriptor.
    pub index: u16,
    /// A register lane whose value is added to `index`.
    pub offset: Option<Scalar>,
    /// Whether the texture is a cube map.
    pub cube: bool,
    /// The level of detail.
    pub lod: Lod,
}

/// A load into `^uniform`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Load {
    /// From the uniforms.
    Uniform(Address),
    /// From this thread's stack.
    Temporary(Address),
}

impl Load {
    /// The place in its table.
    pub fn address(self) -> Address {
        let (Load::Uniform(address) | Load::Temporary(address)) = self;
        address
    }
}

/// What an ALU does to its result.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Modifier {
    /// Nothing.
    #[default]
    None,
    /// Clamp to [0, 1].
    Saturate,
    /// Clamp below at 0.
    Positive,
    /// Round toward zero to an integer.
    Truncate,
}

impl Modifier {
    /// In the order of their codes.
    pub(super) const ALL: [Self; 4] = [Self::None, Self::Saturate, Self::Positive, Self::Truncate];

    pub(super) fn suffix(self) -> &'static str {
        ["", ".sat", ".pos", ".int"][self as usize]
    }
}

/// The work of one ALU.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Alu {
    /// The operation.
    pub op: Op,
    /// Where the result goes.
    pub dest: Dest,
    /// The arguments. One that the operation does not take is the default value.
    pub args: [Source; 2],
    /// What is done to the result.
    pub modifier: Modifier,
    /// A multiplier's `mul` scales its product by two to this power, from -4 to 3.
    pub shift: i8,
}

impl Alu {
    /// An operation on one argument.
    pub fn unary(op: Op, dest: impl Into<Dest>, a: impl Into<Source>) -> Self {
        Self::binary(op, dest, a, Source::default())
    }

    /// An operation on two arguments.
    pub fn binary(
        op: Op,
        dest: impl Into<Dest>,
        a: impl Into<Source>,
        b: impl Into<Source>,
    ) -> Self {
        Self {
            op,
            dest: dest.into(),
            args: [a.into(), b.into()],
            modifier: Modifier::None,
            shift: 0,
        }
    }

    /// The arguments that the operation takes.
    pub fn sources(&self) -> &[Source] {
        &self.args[..self.op.arity()]
    }

    /// Whether an argument is one lane, when this runs on `unit`.
    pub(super) fn takes_scalar(&self, unit: Slot, argument: usize) -> bool {
        match (unit, self.op) {
            (Slot::Vmul | Slot::Vadd, _) | (Slot::Combiner, Op::AtanPt2) => false,
            (Slot::Combiner, Op::Mul) => argument == 0,
            _ => true,
        }
    }
}

/// The store unit's work.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Store {
    /// Writes to this thread's stack. A store of several lanes starts at lane x.
    Temporary(Address, Scalar),
    /// Reads the tile buffer's colour into a register.
    ReadColor(Register),
    /// Reads the tile buffer's depth into a register.
    ReadDepth(Register),
}

/// The outcomes of a comparison on which a branch is taken, as a set of bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum Condition {
    Never = 0,
    Gt = 1,
    Eq = 2,
    Ge = 3,
    Lt = 4,
    Ne = 5,
    Le = 6,
    Always = 7,
}

impl Condition {
    /// In the order of their codes.
    pub(super) const ALL: [Self; 8] = [
        Self::Never,
        Self::Gt,
        Self::Eq,
        Self::Ge,
        Self::Lt,
        Self::Ne,
        Self::Le,
        Self::Always,
    ];

    /// The condition that holds on the other outcomes.
    pub fn inverse(self) -> Self {
        Self::ALL[self as usize ^ 7]
    }

    /// Whether the outcome depends on the arguments.
    pub fn compares(self) -> bool {
        !matches!(self, Self::Never | Self::Always)
    }

    pub(super) fn suffix(self) -> &'static str {
        [".nv", ".gt", ".eq", ".ge", ".lt", ".ne", ".le", ""][self as usize]
    }
}

/// Where a branch goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Target {
    /// The instruction with this index.
    Instruction(usize),
    /// A word offset from the program's start at which no instruction begins.
    Word(i64),
}

/// The branch unit's work.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Branch {
    /// Goes to `target` if the first argument compares to the second as `condition` says.
    Jump {
        /// When it is taken.
        condition: Condition,
        /// What is compared.
        args: [Scalar; 2],
        /// Where it goes.
        target: Target,
    },
    /// Ends the thread and drops its fragment.
    Discard,
}

impl Branch {
    /// A jump that is always taken.
    pub fn to(instruction: usize) -> Self {
        Branch::Jump {
            condition: Condition::Always,
            args: Default::default(),
            target: Target::Instruction(instruction),
        }
    }
}

/// Where an encoding differs from the one that follows from the instruction and its neighbours.
/// A compiler leaves this empty. It makes decoding and disassembly lossless.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Overrides {
    /// The stated length in words.
    pub length: Option<u8>,
    /// The stated length of the next instruction.
    pub next_length: Option<u8>,
    /// The prefetch bit.
    pub prefetch: Option<bool>,
    /// The stated length of a branch's target.
    pub target_length: Option<u8>,
    /// Bits to flip in a slot. For a slot that is otherwise empty, they are all its bits: they
    /// spell nothing that is known.
    pub bits: BTreeMap<Slot, u128>,
}

/// One instruction.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Instruction {
    /// Loads a varying or a texture coordinate.
    pub varying: Option<Varying>,
    /// Fetches `^texture`.
    pub sampler: Option<Sampler>,
    /// Loads `^uniform`.
    pub load: Option<Load>,
    /// The vector multiplier, whose result is also `^v0`.
    pub vmul: Option<Alu>,
    /// The scalar multiplier, whose result is also `^s0` and the condition of `sel`.
    pub smul: Option<Alu>,
    /// The vector adder.
    pub vadd: Option<Alu>,
    /// The scalar adder.
    pub sadd: Option<Alu>,
    /// Transcendental functions, or a scalar times a vector.
    pub combiner: Option<Alu>,
    /// Stores a temporary.
    pub store: Option<Store>,
    /// Branches or discards.
    pub branch: Option<Branch>,
    /// The bits of the fp16 values in `^const0` and `^const1`; see [`constant`].
    pub constants: [Option<[u16; 4]>; 2],
    /// The quad's four threads run this instruction together.
    pub sync: bool,
    /// The thread ends after this instruction.
    pub stop: bool,
    /// Oddities of the encoding.
    pub overrides: Overrides,
}

/// The bits of four values, rounded to fp16.
pub fn constant(values: [f32; 4]) -> [u16; 4] {
    values.map(|value| f16::from_f32(value).to_bits())
}

impl Instruction {
    /// The work of one of [`Slot::ALUS`].
    pub fn alu(&self, unit: Slot) -> Option<&Alu> {
        match unit {
            Slot::Vmul => self.vmul.as_ref(),
            Slot::Smul => self.smul.as_ref(),
            Slot::Vadd => self.vadd.as_ref(),
            Slot::Sadd => self.sadd.as_ref(),
            Slot::Combiner => self.combiner.as_ref(),
            _ => None,
        }
    }

    /// The place for the work of one of [`Slot::ALUS`]. Any other slot stands for the combiner.
    pub fn alu_mut(&mut self, unit: Slot) -> &mut Option<Alu> {
        match unit {
            Slot::Vmul => &mut self.vmul,
            Slot::Smul => &mut self.smul,
            Slot::Vadd => &mut self.vadd,
            Slot::Sadd => &mut self.sadd,
            _ => &mut self.combiner,
        }
    }

    /// The ALUs that have work, in pipeline order.
    pub fn alus(&self) -> impl Iterator<Item = (Slot, &Alu)> {
        Slot::ALUS
            .into_iter()
            .filter_map(|unit| Some((unit, self.alu(unit)?)))
    }

    /// Whether a slot holds something known.
    pub fn has(&self, slot: Slot) -> bool {
        match slot {
            Slot::Control | Slot::Padding => true,
            Slot::Varying => self.varying.is_some(),
            Slot::Sampler => self.sampler.is_some(),
            Slot::Load => self.load.is_some(),
            Slot::Store => self.store.is_some(),
            Slot::Branch => self.branch.is_some(),
            Slot::Const0 => self.constants[0].is_some(),
            Slot::Const1 => self.constants[1].is_some(),
            unit => self.alu(unit).is_some(),
        }
    }

    /// The slots whose bits spell nothing that is known.
    pub fn undefined_slots(&self) -> impl Iterator<Item = (Slot, u128)> {
        self.overrides
            .bits
            .iter()
            .map(|(&slot, &bits)| (slot, bits))
            .filter(|&(slot, _)| !self.has(slot))
    }

    /// Whether the thread can go on to the next instruction.
    pub fn falls_through(&self) -> bool {
        let leaves = matches!(
            self.branch,
            Some(
                Branch::Discard
                    | Branch::Jump {
                        condition: Condition::Always,
                        ..
                    }
            )
        );
        !self.stop && !leaves
    }

    /// Where the thread can jump. A taken branch outranks `stop`.
    pub fn jump_target(&self) -> Option<Target> {
        match self.branch {
            Some(Branch::Jump {
                condition, target, ..
            }) if condition != Condition::Never => Some(target),
            _ => None,
        }
    }

    /// Whether the thread can end here and hand over its outputs.
    pub fn can_finish(&self) -> bool {
        self.stop
            && !matches!(
                self.branch,
                Some(
                    Branch::Discard
                        | Branch::Jump {
                            condition: Condition::Always,
                            ..
                        }
                )
            )
    }

    /// The opcodes that it holds, as [`super::opcodes`] lists them.
    pub fn opcodes(&self) -> Vec<String> {
        let varying = self.varying.map(|varying| match varying.source {
            VaryingSource::Interpolated(_, Projection::Cube)
            | VaryingSource::Register(_, Projection::Cube) => "load.v cube",
            VaryingSource::Register(_, Projection::Normalize) => "load.v normalize",
            VaryingSource::Interpolated(..) => "load.v",
            VaryingSource::Register(..) => "load.v register",
            VaryingSource::FragCoord => "load.v gl_FragCoord",
            VaryingSource::PointCoord => "load.v gl_PointCoord",
            VaryingSource::FrontFacing => "load.v gl_FrontFacing",
        });
        let sampler = self
            .sampler
            .map(|sampler| if sampler.cube { "texld.cube" } else { "texld" });
        let load = self.load.map(|load| {
            if matches!(load, Load::Uniform(_)) {
                "load.u"
            } else {
                "load.t"
            }
        });
        let store = self.store.map(|store| match store {
            Store::Temporary(..) => "store.t",
            Store::ReadColor(_) => "fb_color",
            Store::ReadDepth(_) => "fb_depth",
        });
        let branch = self.branch.map(|branch| {
            if branch == Branch::Discard {
                "discard"
            } else {
                "branch"
            }
        });
        let others = [varying, sampler, load, store, branch]
            .into_iter()
            .flatten()
            .map(str::to_owned);
        self.alus()
            .map(|(unit, alu)| alu_opcode(alu.op, unit))
            .chain(others)
            .collect()
    }
}
