//! What one instruction can fetch for its ALUs, and the moves that an operation needs in order to
//! fit.

use shadersim::pp::Modifier;

use super::ir::*;
use crate::plant::pp as bug;

/// The row in `^uniform`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Load {
    Uniform(Row),
    Temporary(Row),
}

/// The contents of an instruction's pipeline registers, which all its operations share.
#[derive(Clone, Copy, Debug, Default)]
pub struct Fetches {
    pub load: Option<Load>,
    pub sample: Option<Sample>,
    pub constants: [Constants; 2],
}

/// Up to four distinct fp16 values.
#[derive(Clone, Copy, Debug, Default)]
pub struct Constants {
    pub bits: [u16; 4],
    pub count: usize,
}

impl Constants {
    /// The lane that holds a value.
    pub fn lane_of(&self, bits: u16) -> Option<u8> {
        let compared = if bug::CONSTANTS_MERGED_DESPITE_SIGN.is_planted() {
            0x7fff
        } else {
            0xffff
        };
        self.bits[..self.count]
            .iter()
            .position(|&held| (held ^ bits) & compared == 0)
            .map(|lane| lane as u8)
    }

    fn with(mut self, values: impl Iterator<Item = u16>) -> Option<Self> {
        for bits in values {
            if self.lane_of(bits).is_none() {
                *self.bits.get_mut(self.count)? = bits;
                self.count += 1;
            }
            Some(())?;
        }
        Some(self)
    }
}

impl Fetches {
    /// These fetches and an operand's, if one instruction can make them all.
    fn with(mut self, operand: &Operand, code: &Code) -> Option<Self> {
        fn share<T: PartialEq + Copy>(unit: &mut Option<T>, work: T) -> Option<()> {
            (*unit.get_or_insert(work) == work).then_some(())
        }
        match operand.origin {
            Origin::Variable(variable) => {
                if let Home::Stack(index) = code.homes[variable.index()] {
                    share(
                        &mut self.load,
                        Load::Temporary(Row {
                            index,
                            offset: None,
                        }),
                    )?;
                }
            }
            Origin::Constant(bits) => {
                let values = || {
                    operand
                        .lanes
                        .into_iter()
                        .map(|lane| bits[usize::from(lane)])
                };
                self.constants
                    .iter_mut()
                    .find_map(|slot| slot.with(values()).map(|grown| *slot = grown))?;
            }
            Origin::Uniform(row) => share(&mut self.load, Load::Uniform(row))?,
            Origin::Array(row) => share(&mut self.load, Load::Temporary(row))?,
            Origin::Texel(sample) => share(&mut self.sample, sample)?,
        }
        Some(self)
    }

    /// These fetches and those of a whole operation.
    pub fn with_all(self, operation: &Operation, code: &Code) -> Option<Self> {
        operation
            .args
            .iter()
            .try_fold(self, |fetches, arg| fetches.with(arg, code))
    }
}

impl Code {
    /// Whether an operation's unit can read an operand where it is, and with its signs.
    pub fn is_readable(&self, operation: &Operation, operand: &Operand) -> bool {
        let is_in_place = match operand.origin {
            Origin::Variable(variable) => self.homes[variable.index()] == Home::Register,
            Origin::Constant(_) => matches!(operation.kind, Kind::Branch(..)),
            _ => false,
        };
        operation.is_arithmetic() || is_in_place && operand.is_plain()
    }

    /// Appends an operation to a block, after moves of whatever it cannot read in place.
    pub fn append(&mut self, block: &mut Vec<Operation>, mut operation: Operation) {
        // Operands that share a fetch must go on sharing it, so an address or a coordinate is
        // filled only once.
        let mut filled: Vec<(Slice, Slice)> = Vec::new();
        operation.map_reads(|slice, reader| match (reader, self.home(slice)) {
            (Reader::Fetch(_), Home::Stack(_)) => {
                let earlier = filled
                    .iter()
                    .find(|fill| fill.0 == slice)
                    .map(|fill| fill.1);
                let copy = earlier.unwrap_or_else(|| self.copy_to_register(block, slice.into()));
                filled.push((slice, copy));
                copy
            }
            _ => slice,
        });
        // Spilled operands come last, so that spilling moves nothing but what was spilled.
        let mut fetches = Fetches::default();
        for is_spilled in [false, true] {
            for position in 0..operation.args.len() {
                let arg = operation.args[position];
                if arg
                    .slice()
                    .is_some_and(|slice| self.home(slice) != Home::Register)
                    != is_spilled
                {
                    continue;
                }
                match fetches
                    .with(&arg, self)
                    .filter(|_| self.is_readable(&operation, &arg))
                {
                    Some(grown) => fetches = grown,
                    None if operation.is_arithmetic() => {
                        let copy = self.copy_to_register(
                            block,
                            Operand {
                                abs: false,
                                neg: false,
                                ..arg
                            },
                        );
                        operation.args[position] = Operand {
                            abs: arg.abs,
                            neg: arg.neg,
                            ..copy.into()
                        };
                    }
                    None => operation.args[position] = self.copy_to_register(block, arg).into(),
                }
            }
        }
        block.push(operation);
    }

    /// Moves an operand to the same lanes of a new variable.
    pub fn copy_to_register(&mut self, block: &mut Vec<Operation>, operand: Operand) -> Slice {
        let variable = self.new_variable();
        let lanes = Lanes::of_mask(operand.lanes.mask());
        self.append(
            block,
            Operation::mov(variable.slice(lanes), Operand { lanes, ..operand }),
        );
        variable.slice(operand.lanes)
    }
}

/// Whether the combiner can multiply these: it takes a scalar, and a vector with no signs, and has
/// no modifier. If so, which operand is the scalar.
pub fn combiner_factor(operation: &Operation) -> Option<usize> {
    let fits = |&scalar: &usize| {
        operation.args[scalar].lanes.mask().is_power_of_two()
            && operation.args[1 - scalar].is_plain()
    };
    [0, 1]
        .into_iter()
        .find(fits)
        .filter(|_| operation.modifier == Modifier::None)
}
