//! Packs operations into instructions.
//!
//! Operations are taken in order, and each goes to the earliest unit that is free and comes after
//! all that it depends on. A later stage sees what an earlier one wrote, so a whole chain can share
//! an instruction. An operation moves up by at most a *window* of instructions, which bounds what
//! packing adds to the pressure on registers.

use std::ops::Range;

use shadersim::pp::{Op, Register, Slot};
use smallvec::{SmallVec, smallvec};

use super::ir::*;
use super::legalize::{Fetches, combiner_factor};
use crate::plant::pp as bug;

/// One instruction.
#[derive(Clone, Default)]
pub struct Bundle<'a> {
    /// In the order of the pipeline. A select also takes the scalar multiplier.
    pub operations: Vec<(Slot, &'a Operation)>,
    pub fetches: Fetches,
}

pub struct Schedule<'a> {
    pub code: &'a Code,
    pub bundles: Vec<Bundle<'a>>,
    /// The bundles of each block.
    pub blocks: Vec<Range<usize>>,
}

/// Numbers the stages of all instructions in order, from 1.
pub fn moment(instruction: usize, stage: Stage) -> usize {
    instruction * Stage::COUNT + stage as usize + 1
}

pub fn schedule(code: &Code, window: usize) -> Schedule<'_> {
    let cells = code.homes.len() * 4;
    let mut packer = Packer {
        code,
        bundles: Vec::new(),
        written: vec![0; cells],
        read: vec![0; cells],
    };
    let blocks = code.blocks.iter().map(|block| {
        let start = packer.bundles.len();
        for operation in block {
            let reach = if operation.dest.is_some() { window } else { 1 };
            packer.place(
                operation,
                packer.bundles.len().saturating_sub(reach).max(start),
            );
        }
        start..packer.bundles.len()
    });
    let blocks = blocks.collect();
    for bundle in &mut packer.bundles {
        bundle
            .operations
            .sort_by_key(|&(unit, _)| (Stage::of(unit), unit));
    }
    Schedule {
        code,
        bundles: packer.bundles,
        blocks,
    }
}

/// The units that can do an operation, the earliest and narrowest first.
pub fn units(operation: &Operation) -> SmallVec<[Slot; 5]> {
    let op = match operation.kind {
        Kind::Alu(op) => op,
        Kind::Select(_) => Op::Sel,
        Kind::Varying(_) => return smallvec![Slot::Varying],
        Kind::Spill | Kind::StoreArray(_) => return smallvec![Slot::Store],
        Kind::Branch(..) | Kind::Discard => return smallvec![Slot::Branch],
        Kind::Stop => return smallvec![Slot::Control],
    };
    let is_scalar = operation.dest.is_some_and(|dest| dest.lanes.len() == 1);
    let fits = |&unit: &Slot| match (unit, op) {
        (Slot::Combiner, Op::Mul) => combiner_factor(operation).is_some(),
        // Lima never moves through the combiner, so nothing shows that it works.
        (Slot::Combiner, Op::Mov) => false,
        _ => op.runs_on(unit) && (is_scalar || matches!(unit, Slot::Vmul | Slot::Vadd)),
    };
    [
        Slot::Smul,
        Slot::Vmul,
        Slot::Sadd,
        Slot::Vadd,
        Slot::Combiner,
    ]
    .into_iter()
    .filter(fits)
    .collect()
}

impl Bundle<'_> {
    pub fn on(&self, unit: Slot) -> Option<&Operation> {
        self.operations
            .iter()
            .find(|it| it.0 == unit)
            .map(|it| it.1)
    }

    pub fn is_busy(&self, unit: Slot) -> bool {
        let also = match unit {
            Slot::Varying => self.fetches.sample.is_some(),
            Slot::Smul => self
                .operations
                .iter()
                .any(|it| matches!(it.1.kind, Kind::Select(_))),
            _ => false,
        };
        also || self.on(unit).is_some()
    }

    /// Whether both units of a stage have work.
    pub fn is_paired(&self, stage: Stage) -> bool {
        match stage {
            Stage::Multiply => self.is_busy(Slot::Vmul) && self.is_busy(Slot::Smul),
            Stage::Add => self.is_busy(Slot::Vadd) && self.is_busy(Slot::Sadd),
            _ => false,
        }
    }

    /// The combiner runs beside the branch unit, and a store may not see its result. So it meets
    /// neither.
    fn has_room(&self, operation: &Operation, unit: Slot) -> bool {
        let rivals: &[Slot] = match (unit, operation.kind) {
            (Slot::Branch, _) if bug::BRANCH_JOINS_COMBINER.is_planted() => &[],
            (Slot::Store, _) if bug::STORE_JOINS_COMBINER.is_planted() => &[],
            (Slot::Branch | Slot::Store, _) => &[Slot::Combiner],
            (Slot::Combiner, _) => &[Slot::Store],
            (_, Kind::Select(_)) => &[Slot::Smul],
            _ => &[],
        };
        !self.is_busy(unit) && !rivals.iter().any(|&rival| self.is_busy(rival))
    }

    /// The variables that go from a multiplier to the adder beside it, with the pipeline register
    /// for each.
    pub fn products(&self) -> impl Iterator<Item = (Variable, Register)> {
        let pairs = [
            (Slot::Vmul, Slot::Vadd, Register::VMUL),
            (Slot::Smul, Slot::Sadd, Register::SMUL),
        ];
        pairs
            .into_iter()
            .filter_map(|(multiplier, adder, register)| {
                let product = self.on(multiplier)?.dest?.variable;
                let sum = self.on(adder)?;
                let commutes = matches!(
                    sum.kind,
                    Kind::Alu(Op::Add | Op::Min | Op::Max | Op::Eq | Op::Ne)
                );
                let mut takers = sum.args.iter().take(if commutes { 2 } else { 1 });
                takers
                    .any(|arg| arg.origin == Origin::Variable(product))
                    .then_some((product, register))
            })
    }
}

struct Packer<'a> {
    code: &'a Code,
    bundles: Vec<Bundle<'a>>,
    /// For each lane of each variable: the last moments at which it is written and read.
    written: Vec<usize>,
    read: Vec<usize>,
}

impl<'a> Packer<'a> {
    fn place(&mut self, operation: &'a Operation, earliest: usize) {
        let latest = |moments: &[usize], slice: Slice| {
            slice.cells().map(|cell| moments[cell]).max().unwrap_or(0)
        };
        let reads = operation.reads();
        let units = units(operation);
        // Side by side, one unit may not even overwrite what the other reads, so every dependence
        // is strict.
        let dest_is_free = operation.dest.map_or(0, |dest| {
            if bug::WRITE_OVERTAKES_READ.is_planted() {
                latest(&self.written, dest)
            } else {
                latest(&self.written, dest).max(latest(&self.read, dest))
            }
        });
        let read_moment =
            |index, unit, (slice, reader): (Slice, Reader)| match self.code.home(slice) {
                Home::Stack(_) if bug::FILL_BESIDE_ITS_SPILL.is_planted() => {
                    moment(index, Stage::Branch)
                }
                home => moment(index, reader.stage(home, unit)),
            };
        let is_ready = |index, unit| {
            moment(index, Stage::of(unit)) > dest_is_free
                && reads
                    .iter()
                    .all(|&read| read_moment(index, unit, read) > latest(&self.written, read.0))
        };
        let fit = |index: usize| {
            let bundle = &self.bundles[index];
            let unit = units
                .iter()
                .copied()
                .find(|&unit| bundle.has_room(operation, unit) && is_ready(index, unit))?;
            let fetches = bundle.fetches.with_all(operation, self.code)?;
            (fetches.sample.is_none() || bundle.on(Slot::Varying).is_none())
                .then_some((index, unit, fetches))
        };
        let (index, unit, fetches) =
            (earliest..self.bundles.len())
                .find_map(fit)
                .unwrap_or_else(|| {
                    // The validator has seen that the operation has a unit, and fits in an
                    // instruction of its own.
                    (
                        self.bundles.len(),
                        units[0],
                        Fetches::default()
                            .with_all(operation, self.code)
                            .unwrap_or_default(),
                    )
                });

        for &read in &reads {
            let now = read_moment(index, unit, read);
            for cell in read.0.cells() {
                self.read[cell] = self.read[cell].max(now);
            }
        }
        for cell in operation.dest.into_iter().flat_map(Slice::cells) {
            self.written[cell] = moment(index, Stage::of(unit));
        }
        self.bundles
            .resize_with(self.bundles.len().max(index + 1), Bundle::default);
        self.bundles[index].operations.push((unit, operation));
        self.bundles[index].fetches = fetches;
    }
}
