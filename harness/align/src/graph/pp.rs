//! The operations of PP code, from the meanings of its instructions.

use std::hash::Hash;

use shadersim::gpu::Linkage;
use shadersim::pp::exec::part_of;
use shadersim::pp::semantics::flow::Flow;
use shadersim::pp::semantics::{
    Argument, Calculation, Meaning, Onward, StackStore, Stage, VaryingFetch, numbering,
};
use shadersim::pp::{
    self, Address, Condition, Load, Lod, Modifier, Register, Sampler, Scalar, Shader, Slot,
    VaryingSource,
};
use shadersim::storage::Storage;

use super::{ARRAYS, Lowered, ORDER, Op, Role, digest};

pub(super) fn lower(shader: &Shader, linkage: &Linkage) -> Lowered {
    let code = &shader.instructions;
    let mut ops = Vec::new();
    for (index, instruction) in code.iter().enumerate() {
        match Meaning::of(instruction) {
            Ok(meaning) => Lowering {
                ops: &mut ops,
                index,
                meaning: &meaning,
            }
            .add_all(linkage),
            Err(_) => ops.push(Op {
                instruction: index,
                role: Role::Effect,
                is_fragile: true,
                ..Op::default()
            }),
        }
    }
    let flow = Flow::new(code);
    let successors = |index| {
        flow.successors(index)
            .filter(|&next| next < code.len())
            .collect()
    };
    Lowered {
        ops,
        successors: (0..code.len()).map(successors).collect(),
    }
}

struct Lowering<'a> {
    ops: &'a mut Vec<Op>,
    index: usize,
    meaning: &'a Meaning,
}

impl Lowering<'_> {
    fn add_all(&mut self, linkage: &Linkage) {
        let meaning = self.meaning;
        if let Some(fetch) = meaning.varying {
            self.add_varying(fetch);
        }
        if let Some(sampler) = meaning.sampler {
            self.add_sampler(sampler);
        }
        if let Some(load) = meaning.load {
            self.add_load(load);
        }
        self.add_stage(&meaning.multipliers, numbering::MULTIPLIERS.start);
        self.add_stage(&meaning.adders, numbering::ADDERS.start);
        self.add_stage(&meaning.combiner, numbering::COMBINER.start);
        if let Some(store) = meaning.store {
            self.add_store(store);
        }
        self.add_exit(linkage);
    }

    fn op(&self, unit: Slot, number: usize, key: impl Hash) -> Op {
        Op {
            instruction: self.index,
            number,
            key: digest(key),
            part: part_of(self.index, unit),
            ..Op::default()
        }
    }

    /// A constant is part of the function, and a pipeline register lasts for one instruction.
    fn read(&self, op: &mut Op, lanes: impl IntoIterator<Item = Scalar>) {
        for lane in lanes {
            let mut constants = self.meaning.constants.iter();
            let position = op.reads.len();
            match constants.find(|(register, _)| *register == lane.register) {
                Some((_, values)) => {
                    op.key = digest((op.key, position, values[usize::from(lane.lane)].to_bits()));
                }
                None if lane.register.is_general()
                    || self.meaning.expiring.contains(&lane.register) =>
                {
                    op.reads.push(Storage::Lane(lane).atoms());
                }
                None => op.key = digest((op.key, position, "expired")),
            }
        }
    }

    fn add_varying(&mut self, fetch: VaryingFetch) {
        let kind = std::mem::discriminant(&fetch.source);
        for (position, lane) in fetch.lanes().lanes().enumerate() {
            let number = numbering::VARYING.start + usize::from(lane);
            let mut op = self.op(Slot::Varying, number, (kind, fetch.divisor));
            match fetch.source {
                VaryingSource::Interpolated(address, _) => {
                    op.key = digest((op.key, address.component(lane)));
                    self.read(&mut op, address.offset);
                }
                VaryingSource::Register(source, _) => {
                    op.key = digest((op.key, source.abs, source.neg));
                    let lanes = [lane].into_iter().chain(fetch.divisor);
                    self.read(&mut op, lanes.map(|lane| source.scalar(lane)));
                    if op.reads.len() == 1 && fetch.divisor.is_none() && !source.abs && !source.neg
                    {
                        op.role = Role::Copy;
                    }
                }
                _ => op.key = digest((op.key, lane)),
            }
            op.writes.extend(
                fetch
                    .coordinate
                    .has(lane)
                    .then(|| Storage::Coordinate(lane).atoms()),
            );
            let dest = fetch.dest.scalars().find(|dest| dest.lane == lane);
            op.writes
                .extend(dest.map(|dest| Storage::Lane(dest).atoms()));
            self.ops.push(Op {
                is_parallel: position > 0,
                ..op
            });
        }
    }

    fn add_sampler(&mut self, sampler: Sampler) {
        let coordinate = self
            .meaning
            .varying
            .map_or(pp::Mask::NONE, |fetch| fetch.coordinate);
        let is_explicit = matches!(sampler.lod, Lod::Explicit(_));
        for lane in 0..4 {
            let number = numbering::SAMPLER.start + usize::from(lane);
            let mut op = self.op(
                Slot::Sampler,
                number,
                (sampler.index, sampler.cube, is_explicit, lane),
            );
            // A 2D texture takes no notice of a third lane, which may hold anything.
            let axes = coordinate.lanes().filter(|&axis| axis < 2 || sampler.cube);
            op.reads
                .extend(axes.map(|axis| Storage::Coordinate(axis).atoms()));
            self.read(
                &mut op,
                sampler.lod.scalar().into_iter().chain(sampler.offset),
            );
            op.writes
                .push(Storage::Lane(Register::TEXTURE.lane(lane)).atoms());
            self.ops.push(op);
        }
    }

    fn add_load(&mut self, load: Load) {
        let address = load.address();
        for lane in 0..4 {
            let number = numbering::LOAD.start + usize::from(lane);
            let mut op = self.op(Slot::Load, number, ("uniform", address.component(lane)));
            self.read(&mut op, address.offset);
            if let Load::Temporary(_) = load {
                let place = temporary(&mut op, address, lane);
                op.reads.push(place);
            }
            op.writes
                .push(Storage::Lane(Register::UNIFORM.lane(lane)).atoms());
            self.ops.push(op);
        }
    }

    fn add_stage(&mut self, stage: &Stage, first_number: usize) {
        for (position, calculation) in stage.calculations.iter().enumerate() {
            let arguments = calculation.arguments();
            let signs = Vec::from_iter(
                arguments
                    .iter()
                    .map(|argument| [argument.abs, argument.neg]),
            );
            let mut op = self.op(
                calculation.unit,
                first_number + position,
                (calculation.function, signs),
            );
            self.read(&mut op, arguments.iter().map(|argument| argument.scalar));
            let results = calculation.forwarded_to.into_iter().chain(calculation.dest);
            op.writes
                .extend(results.map(|lane| Storage::Lane(lane).atoms()));
            if is_plain_move(calculation) && op.reads.len() == 1 {
                op.role = Role::Copy;
            }
            self.ops.push(Op {
                is_parallel: position > 0,
                ..op
            });
        }
    }

    fn add_store(&mut self, StackStore { address, first }: StackStore) {
        for lane in 0..address.width as u8 {
            let mut op = self.op(
                Slot::Store,
                numbering::STORE.start + usize::from(lane),
                "store",
            );
            self.read(
                &mut op,
                address
                    .offset
                    .into_iter()
                    .chain([first.register.lane(first.lane + lane)]),
            );
            let place = temporary(&mut op, address, lane);
            if op.reads.is_empty() {
                op.role = Role::Compute;
            }
            op.writes.push(place);
            self.ops.push(op);
        }
    }

    fn add_exit(&mut self, linkage: &Linkage) {
        let exit = self.meaning.exit;
        if let Some(jump) = exit.jump {
            let mut op = self.op(Slot::Branch, numbering::BRANCH.start, jump.condition);
            if jump.condition != Condition::Always {
                self.read(&mut op, jump.compared);
            }
            self.ops.push(Op {
                role: Role::Branch,
                target: jump.target,
                ..op
            });
        }
        match exit.otherwise {
            Onward::Next => {}
            Onward::Discard => {
                let mut op = self.op(Slot::Branch, numbering::BRANCH.start, "discard");
                op.reads.push(ORDER);
                self.ops.push(Op {
                    role: Role::Effect,
                    ..op
                });
            }
            Onward::Finish => {
                for (number, &(place, port)) in numbering::OUTPUTS.zip(&linkage.outputs) {
                    let mut op = self.op(Slot::Control, number, port);
                    op.reads.push(place.atoms());
                    self.ops.push(Op {
                        role: Role::Output(port),
                        ..op
                    });
                }
            }
        }
    }
}

/// The lane of the stack that an operation loads or stores. At a constant address that is a copy.
fn temporary(op: &mut Op, address: Address, lane: u8) -> super::Atoms {
    if address.offset.is_some() {
        op.is_fragile = true;
        return ARRAYS;
    }
    op.role = Role::Copy;
    Storage::Temporary(address.component(lane)).atoms()
}

fn is_plain_move(calculation: &Calculation) -> bool {
    let Argument { abs, neg, .. } = calculation.operands[0];
    let function = calculation.function;
    function.op == pp::Op::Mov
        && function.modifier == Modifier::None
        && function.shift == 0
        && !abs
        && !neg
}
