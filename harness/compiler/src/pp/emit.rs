//! From allocated bundles to instructions.

use shadersim::pp::{
    self, Address, Alu, Branch, Dest, Instruction, Interface, Lod, Mask, Op, Projection, Register,
    Scalar, Slot, Source, Store, Swizzle, Target, Varying, VaryingSource, Width,
};

use super::allocate::{Allocation, Place};
use super::ir::*;
use super::legalize::{Load, combiner_factor};
use super::schedule::Bundle;
use crate::plant::pp as bug;

/// The program, with as much of its interface as the code shows.
pub fn emit(allocation: &Allocation) -> pp::Shader {
    let mut interface = Interface {
        stack: Some(allocation.schedule.code.stack),
        ..Interface::default()
    };
    let emit = |bundle| Emitter { allocation, bundle }.instruction(&mut interface);
    let instructions: Vec<_> = allocation.schedule.bundles.iter().map(emit).collect();
    let discards = instructions
        .iter()
        .any(|instruction| instruction.branch == Some(Branch::Discard));
    interface.early_z = !discards && interface.depth.is_none();
    pp::Shader::new(instructions, interface)
}

struct Emitter<'a> {
    allocation: &'a Allocation<'a>,
    bundle: &'a Bundle<'a>,
}

impl Emitter<'_> {
    fn instruction(&self, interface: &mut Interface) -> Instruction {
        let fetches = &self.bundle.fetches;
        let mut instruction = Instruction {
            load: fetches.load.map(|load| match load {
                Load::Uniform(row) => pp::Load::Uniform(self.address(row)),
                Load::Temporary(row) => pp::Load::Temporary(self.address(row)),
            }),
            constants: fetches
                .constants
                .map(|constants| (constants.count > 0).then_some(constants.bits)),
            ..Instruction::default()
        };
        if let Some(sample) = fetches.sample {
            self.sample(sample, &mut instruction);
        }
        for &(unit, operation) in &self.bundle.operations {
            let scalar = |position: usize| self.source(operation.args[position], &[]).scalar(0);
            match operation.kind {
                Kind::Alu(op) => {
                    *instruction.alu_mut(unit) = Some(self.alu(op, unit, operation));
                    instruction.sync |= op.is_derivative()
                        && !(unit == Slot::Sadd && bug::SCALAR_DERIVATIVE_LACKS_SYNC.is_planted());
                }
                Kind::Select(test) => {
                    *instruction.alu_mut(unit) = Some(self.alu(Op::Sel, unit, operation));
                    let source = |at: usize| {
                        operation
                            .args
                            .get(at)
                            .map(|&arg| self.source(arg, &[]))
                            .unwrap_or_default()
                    };
                    instruction.smul = Some(Alu::binary(test, Dest::NONE, source(2), source(3)));
                }
                Kind::Varying(source) => {
                    instruction.varying = Some(Varying {
                        dest: self.dest(operation).0,
                        source,
                    });
                }
                Kind::Spill => instruction.store = self.spill(operation, scalar(0)),
                Kind::StoreArray(row) => {
                    instruction.store = Some(Store::Temporary(self.address(row), scalar(0)));
                }
                Kind::Branch(condition, block) => {
                    let args = if condition.compares() {
                        [scalar(0), scalar(1)]
                    } else {
                        Default::default()
                    };
                    let target = Target::Instruction(self.allocation.schedule.blocks[block].start);
                    instruction.branch = Some(Branch::Jump {
                        condition,
                        args,
                        target,
                    });
                }
                Kind::Discard => {
                    instruction.branch = Some(Branch::Discard);
                    instruction.stop = true;
                }
                Kind::Stop => {
                    instruction.stop = true;
                    interface.color = Some(scalar(0).register);
                    interface.depth = (operation.args.len() > 1).then(|| scalar(1).register);
                }
            }
        }
        instruction
    }

    /// A spilled variable is read from where the load unit leaves it.
    fn place(&self, variable: Variable) -> Place {
        self.allocation.places[variable.index()].unwrap_or(Place {
            register: Register::UNIFORM,
            lanes: [0, 1, 2, 3],
        })
    }

    fn scalar(&self, slice: Slice) -> Scalar {
        self.source(slice.into(), &[]).scalar(0)
    }

    fn address(&self, row: Row) -> Address {
        Address {
            offset: row.offset.map(|offset| self.scalar(offset)),
            ..Address::vec4(row.index)
        }
    }

    /// An operand whose lanes feed these lanes of a result. Any other lane reads the operand's
    /// first.
    fn source(&self, operand: Operand, fed: &[u8]) -> Source {
        let (register, lanes) = match operand.origin {
            Origin::Variable(variable) => (
                self.place(variable).register,
                operand.lanes.through(&self.place(variable).lanes),
            ),
            Origin::Uniform(_) | Origin::Array(_) => (Register::UNIFORM, operand.lanes),
            Origin::Texel(_) => (Register::TEXTURE, operand.lanes),
            Origin::Constant(bits) => {
                let slots = [Register::CONST0, Register::CONST1]
                    .into_iter()
                    .zip(&self.bundle.fetches.constants);
                let mut holding = slots.filter_map(|(register, constants)| {
                    let lanes = operand
                        .lanes
                        .iter()
                        .map(|&lane| constants.lane_of(bits[usize::from(lane)]));
                    Some((register, lanes.collect::<Option<Lanes>>()?))
                });
                holding
                    .next()
                    .expect("the scheduler has put each constant in a slot")
            }
        };
        let mut swizzle = [lanes[0]; 4];
        for (&to, from) in fed.iter().zip(lanes) {
            swizzle[usize::from(to)] = from;
        }
        Source {
            register,
            swizzle: Swizzle::new(swizzle),
            abs: operand.abs,
            neg: operand.neg,
        }
    }

    /// The destination, and the lane of the result for each position.
    fn dest(&self, operation: &Operation) -> (Dest, Lanes) {
        let Some(slice) = operation.dest else {
            return Default::default();
        };
        let Place { register, lanes } = self.place(slice.variable);
        let lanes = slice.lanes.through(&lanes);
        (
            if register.is_general() {
                Dest {
                    register,
                    mask: Mask(lanes.mask()),
                }
            } else {
                Dest::NONE
            },
            lanes,
        )
    }

    fn alu(&self, op: Op, unit: Slot, operation: &Operation) -> Alu {
        let (dest, lanes) = self.dest(operation);
        let fed = op
            .folded_lanes()
            .map_or(lanes, |count| (0..count).collect());
        let mut args = [Source::default(); 2];
        for (source, &operand) in args.iter_mut().zip(&operation.args) {
            *source = self.source(operand, &fed);
        }
        // Only an adder's first argument can be a product, and only the combiner's first is its
        // scalar.
        let second_is_product = matches!(args[1].register, Register::VMUL | Register::SMUL);
        if second_is_product
            || (unit, op) == (Slot::Combiner, Op::Mul) && combiner_factor(operation) == Some(1)
        {
            args.swap(0, 1);
        }
        Alu {
            op,
            dest,
            args,
            modifier: operation.modifier,
            shift: 0,
        }
    }

    fn spill(&self, operation: &Operation, from: Scalar) -> Option<Store> {
        let dest = operation.dest?;
        let Home::Stack(row) = self.allocation.schedule.code.home(dest) else {
            return None;
        };
        Some(match dest.lanes[..] {
            [lane] => Store::Temporary(
                Address {
                    index: row * 4 + i16::from(lane),
                    width: Width::One,
                    offset: None,
                },
                from,
            ),
            _ => Store::Temporary(Address::vec4(row), from.register.lane(0)),
        })
    }

    fn sample(&self, sample: Sample, instruction: &mut Instruction) {
        let source = match sample.coordinate {
            Coordinate::Varying(address) => VaryingSource::Interpolated(address, sample.projection),
            Coordinate::Variable(slice) => {
                VaryingSource::Register(self.source(slice.into(), &[0, 1, 2, 3]), sample.projection)
            }
        };
        let lod = match sample.level.map(|level| self.scalar(level)) {
            None => Lod::Implicit,
            Some(bias) if sample.is_bias => Lod::Bias(bias),
            Some(level) => Lod::Explicit(level),
        };
        let Address { index, offset, .. } = self.address(sample.descriptor);
        let dest = Dest {
            register: Register::DISCARD,
            mask: Mask::first(sample.axes),
        };
        instruction.varying = Some(Varying { dest, source });
        instruction.sampler = Some(pp::Sampler {
            index: index as u16,
            offset,
            cube: sample.projection == Projection::Cube,
            lod,
        });
        instruction.sync = true;
    }
}
