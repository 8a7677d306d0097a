//! The work of the ALUs, lane by lane.

use smallvec::SmallVec;

use crate::pp::{Alu, Instruction, Mask, Modifier, Op, Register, Scalar, Slot, Source};

/// A stage computes at most a vector and a scalar.
pub const MOST_CALCULATIONS: usize = 5;

/// Calculations that run side by side: all read, and then each writes in turn.
#[derive(Clone, Debug, Default)]
pub struct Stage {
    pub calculations: SmallVec<[Calculation; MOST_CALCULATIONS]>,
}

/// One function of single lanes.
#[derive(Clone, Copy, Debug)]
pub struct Calculation {
    /// The unit that does it.
    pub unit: Slot,
    pub function: Function,
    /// Only the first `arity` count. The third of `sel` is its condition, and a sum has one for
    /// each lane that it folds.
    pub operands: [Argument; 4],
    pub arity: u8,
    /// The lane of `^v0` or `^s0` that takes the result to the adders.
    pub forwarded_to: Option<Scalar>,
    /// The lane of a general register that takes it.
    pub dest: Option<Scalar>,
}

/// An operation, with what is done to its result.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Function {
    pub op: Op,
    /// `mul` scales its product by two to this power.
    pub shift: i8,
    pub modifier: Modifier,
}

/// One lane of a register, and what is done to its sign.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Argument {
    pub scalar: Scalar,
    pub abs: bool,
    /// It is applied after `abs`.
    pub neg: bool,
}

impl Argument {
    /// What a source gives to one lane of a result.
    pub fn of(source: Source, lane: u8) -> Self {
        Self {
            scalar: source.scalar(lane),
            abs: source.abs,
            neg: source.neg,
        }
    }
}

impl Calculation {
    /// The lanes that it reads.
    pub fn arguments(&self) -> &[Argument] {
        &self.operands[..self.arity.into()]
    }

    fn of(unit: Slot, alu: &Alu, lane: u8, dest: Option<Scalar>) -> Self {
        let [a, b] = alu.args;
        let condition = Argument::of(Register::SMUL.lane(0).into(), 0);
        let operands = match alu.op.folded_lanes() {
            Some(_) => [0, 1, 2, 3].map(|folded| Argument::of(a, folded)),
            None => [
                Argument::of(a, lane),
                Argument::of(b, lane),
                condition,
                condition,
            ],
        };
        let arity = match alu.op {
            Op::Sel => 3,
            op => op.folded_lanes().unwrap_or(op.arity() as u8),
        };
        Self {
            unit,
            function: Function {
                op: alu.op,
                shift: alu.shift,
                modifier: alu.modifier,
            },
            operands,
            arity,
            forwarded_to: None,
            dest: dest.filter(|dest| dest.register.is_general()),
        }
    }
}

impl Stage {
    pub(super) fn of_multipliers(instruction: &Instruction) -> Self {
        let mut stage = Self::default();
        if let Some(vmul) = &instruction.vmul {
            stage.add_vector(Slot::Vmul, vmul, lanes_taken_from_vmul(instruction));
        }
        if let Some(smul) = &instruction.smul {
            stage.add_scalar(Slot::Smul, smul, Some(Register::SMUL.lane(0)));
        }
        stage
    }

    pub(super) fn of_adders(instruction: &Instruction) -> Self {
        let mut stage = Self::default();
        if let Some(vadd) = &instruction.vadd {
            stage.add_vector(Slot::Vadd, vadd, Mask::NONE);
        }
        if let Some(sadd) = &instruction.sadd {
            stage.add_scalar(Slot::Sadd, sadd, None);
        }
        stage
    }

    pub(super) fn of_combiner(instruction: &Instruction) -> Self {
        let mut stage = Self::default();
        if let Some(combiner) = &instruction.combiner {
            stage.add_vector(Slot::Combiner, combiner, Mask::NONE);
        }
        stage
    }

    fn add_vector(&mut self, unit: Slot, alu: &Alu, forwarded: Mask) {
        for lane in Mask(alu.dest.mask.0 | forwarded.0).lanes() {
            let dest = alu
                .dest
                .mask
                .has(lane)
                .then(|| alu.dest.register.lane(lane));
            let forwarded_to = forwarded.has(lane).then(|| Register::VMUL.lane(lane));
            self.calculations.push(Calculation {
                forwarded_to,
                ..Calculation::of(unit, alu, lane, dest)
            });
        }
    }

    fn add_scalar(&mut self, unit: Slot, alu: &Alu, forwarded_to: Option<Scalar>) {
        let dest = alu.dest.scalars().next();
        self.calculations.push(Calculation {
            forwarded_to,
            ..Calculation::of(unit, alu, 0, dest)
        });
    }
}

/// The lanes of `^v0` that the vector adder reads. The multiplier computes them whatever its own
/// mask is.
fn lanes_taken_from_vmul(instruction: &Instruction) -> Mask {
    let Some(vadd) = instruction
        .vadd
        .filter(|vadd| vadd.args[0].register == Register::VMUL)
    else {
        return Mask::NONE;
    };
    let read = vadd.op.folded_lanes().map_or(vadd.dest.mask, Mask::first);
    read.lanes()
        .map(|lane| vadd.args[0].swizzle.get(lane))
        .collect()
}
