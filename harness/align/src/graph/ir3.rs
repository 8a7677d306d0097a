//! The operations of ir3 code, from the meanings of its instructions.

use shadersim::gpu::Linkage;
use shadersim::ir3::exec::is_probed;
use shadersim::ir3::semantics::alu::AluOp;
use shadersim::ir3::semantics::arithmetic::Function;
use shadersim::ir3::semantics::cell::Cell;
use shadersim::ir3::semantics::control::Control;
use shadersim::ir3::semantics::flow::Flow;
use shadersim::ir3::semantics::memory::{
    Address, Base, ConstFill, ConstValues, MemoryAccess, Space,
};
use shadersim::ir3::semantics::source::{Place, Source, Target};
use shadersim::ir3::semantics::texture::Alias;
use shadersim::ir3::semantics::varying::VaryingFetch;
use shadersim::ir3::semantics::{Meaning, Operation};
use shadersim::ir3::{Flags, Instruction, Kind, Modifiers, Opcode, Operand, Shader};
use shadersim::storage::Storage;
use smallvec::SmallVec;

use super::{ARRAYS, Lowered, ORDER, Op, Role, digest};

/// The flags that say when an instruction runs and not what it computes. The checker judges them.
const TIMING_FLAGS: Flags = Flags::SY
    .union(Flags::SS)
    .union(Flags::JP)
    .union(Flags::UL)
    .union(Flags::EQ)
    .union(Flags::EI)
    .union(Flags::EOLM)
    .union(Flags::EOGM)
    .union(Flags::EOSTSC)
    .union(Flags::OLD_ALIAS);

/// Whether the shader has copies whose places depend on a register.
pub(super) fn has_indexed_copies(shader: &Shader) -> bool {
    shader.instructions.iter().any(|instruction| {
        matches!(instruction.opcode, Opcode::Ldp | Opcode::Stp)
            || Cell::of(instruction.dst) == Some(Cell::A1)
    })
}

/// `first_literal` gives the value of an instruction's first operand, where that is known.
pub(super) fn lower(
    shader: &Shader,
    linkage: &Linkage,
    first_literal: &dyn Fn(usize) -> Option<u32>,
) -> Lowered {
    let mut lowering = Lowering {
        linkage,
        first_literal,
        ops: Vec::new(),
        aliases: Vec::new(),
        index: 0,
        instruction: Instruction::new(Opcode::Nop),
    };
    for (index, instruction) in shader.instructions.iter().enumerate() {
        lowering.index = index;
        lowering.instruction = *instruction;
        match Meaning::of(instruction, shader.profile) {
            Ok(meaning) => lowering.add_meaning(&meaning),
            Err(_) => lowering.add_unknown(),
        }
    }
    Lowered {
        ops: lowering.ops,
        successors: successors(&shader.instructions),
    }
}

/// Where one lane can go. A lane is taken to run the preamble, and one side of a predicated region.
fn successors(code: &[Instruction]) -> Vec<SmallVec<[usize; 2]>> {
    let Ok(flow) = Flow::new(code) else {
        return vec![SmallVec::new(); code.len()];
    };
    let mut all = Vec::with_capacity(code.len());
    let mut open_side: Option<usize> = None;
    for (index, instruction) in code.iter().enumerate() {
        let skips_preamble = matches!(instruction.opcode, Opcode::Shps | Opcode::Getone)
            && flow.preamble.contains(&index);
        let edges = flow
            .edges_from(index)
            .iter()
            .filter(|edge| !edge.physical_only && !skips_preamble);
        let mut next: SmallVec<[usize; 2]> = edges.map(|edge| edge.to).collect();
        next.extend(flow.falls_through(index).then_some(index + 1));
        all.push(next);

        match (instruction.opcode, open_side) {
            (Opcode::Predt | Opcode::Predf, None) => open_side = Some(index),
            (Opcode::Predt | Opcode::Predf, Some(first)) => {
                // The lanes of the first side go on from here to `prede`.
                all[first].push(index + 1);
                all[index].clear();
                open_side = Some(index);
            }
            (Opcode::Prede, Some(last)) => {
                all[last].push(index);
                open_side = None;
            }
            _ => {}
        }
    }
    for next in &mut all {
        next.retain(|next| *next < code.len());
    }
    all
}

/// Stands for an instruction, less its registers, its repeats and its timing.
fn key_of(instruction: &Instruction) -> u64 {
    let anonymous = |operand: Operand| Operand {
        kind: if let Kind::RenderTarget(_) = operand.kind {
            operand.kind
        } else {
            Kind::None
        },
        half: operand.half,
        modifiers: operand.modifiers & (Modifiers::NEG | Modifiers::ABS),
    };
    digest(Instruction {
        flags: instruction.flags - TIMING_FLAGS,
        repeat: 0,
        nops: 0,
        dst: anonymous(instruction.dst),
        more_dsts: [0; 3],
        srcs: instruction.srcs.map(anonymous),
        offset: if instruction.opcode.has_target() {
            0
        } else {
            instruction.offset
        },
        ..*instruction
    })
}

struct Lowering<'a> {
    linkage: &'a Linkage,
    first_literal: &'a dyn Fn(usize) -> Option<u32>,
    ops: Vec<Op>,
    /// The table of `alias.tex`.
    aliases: Vec<(Cell, Operand)>,
    index: usize,
    instruction: Instruction,
}

impl Op {
    fn reading(mut self, places: impl IntoIterator<Item = Place>) -> Self {
        for (position, place) in places.into_iter().enumerate() {
            match place {
                Place::Register(cell) => self.reads.push(Storage::Cell(cell).atoms()),
                Place::Const(slot) => self.reads.push(Storage::Const(slot.into()).atoms()),
                Place::Immediate(bits) => self.key = digest((self.key, position, bits)),
                Place::RelativeConst(offset) => {
                    self.key = digest((self.key, position, offset));
                    self.reads.push(Storage::Cell(Cell::A0).atoms());
                }
                Place::RelativeRegister(_) => self = self.indexing_an_array(),
            }
        }
        self
    }

    fn writing(mut self, target: Target) -> Self {
        match target {
            Target::Register(cell) => self.writes.push(Storage::Cell(cell).atoms()),
            Target::Relative { .. } => {
                self = self.indexing_an_array();
                self.writes.push(ARRAYS);
            }
            Target::Discarded => {}
        }
        self
    }

    fn indexing_an_array(mut self) -> Self {
        self.is_fragile = true;
        self.reads.extend([Storage::Cell(Cell::A0).atoms(), ARRAYS]);
        self
    }

    /// It must come after the earlier effects.
    fn ordered(mut self) -> Self {
        self.reads.push(ORDER);
        self
    }

    /// It must also come before the later ones.
    fn effect(self) -> Self {
        let mut op = self.ordered();
        op.writes.push(ORDER);
        Self {
            role: Role::Effect,
            ..op
        }
    }

    /// Makes it a copy, if it passes on one whole place.
    fn into_copy(self) -> Self {
        match (&self.reads[..], &self.writes[..]) {
            ([from], [to]) if from.end - from.start == to.end - to.start => Self {
                role: Role::Copy,
                ..self
            },
            _ => self,
        }
    }
}

impl Lowering<'_> {
    /// An operation of the current instruction that has no operands yet.
    fn op(&self, number: usize, key: u64) -> Op {
        Op {
            instruction: self.index,
            number,
            key,
            part: is_probed(&self.instruction).then_some(self.index),
            ..Op::default()
        }
    }

    /// The same for one component of a vector.
    fn component(&self, number: usize) -> Op {
        self.op(number, digest((key_of(&self.instruction), number)))
    }

    fn add_meaning(&mut self, meaning: &Meaning) {
        let operation = &meaning.operation;
        match operation {
            Operation::Nothing => {}
            Operation::Fence { .. } => self.ops.push(self.component(0).effect()),
            Operation::Compute(alu) => self.add_steps(alu, false),
            Operation::ParallelMove(alu) => self.add_steps(alu, true),
            Operation::Control(control) => self.add_control(*control, operation),
            Operation::Varying(fetch) => self.add_varyings(fetch),
            Operation::Memory(access) => self.add_access(access, operation),
            Operation::Texture(_) => self.add_results(operation, |op| op),
            Operation::CrossLane(_) | Operation::MoveFromLane { .. } => {
                self.add_results(operation, Op::ordered);
            }
            &Operation::Alias(Alias::Argument { name, operand }) => {
                self.aliases.push((name, operand));
            }
            Operation::Alias(Alias::Output { .. }) => {
                let op = self.component(0).reading(operation.reads());
                self.ops.push(Op {
                    role: Role::Effect,
                    ..op
                });
            }
        }
        if meaning.takes_aliases {
            self.aliases.clear();
        }
    }

    fn add_unknown(&mut self) {
        let mut op = self.component(0).effect();
        let targets = self.instruction.destinations().filter_map(Cell::of);
        op.writes
            .extend(targets.map(|cell| Storage::Cell(cell).atoms()));
        self.ops.push(Op {
            is_fragile: true,
            ..op
        });
    }

    fn add_steps(&mut self, alu: &AluOp, is_parallel: bool) {
        let is_move = alu.function == Function::Copy && self.instruction.opcode.category() == 1;
        let key = if is_move {
            digest(self.instruction.dst.half)
        } else {
            key_of(&self.instruction)
        };
        for (number, step) in alu.steps.iter().enumerate() {
            let sources = step.sources.iter().map(|source| source.place);
            let mut op = self.op(number, key).reading(sources).writing(step.target);
            op.is_parallel = is_parallel && number > 0;
            match step.sources[0].place {
                Place::Immediate(bits) if is_move => op.literal = Some(bits),
                Place::Register(_) | Place::Const(_) if is_move => op = op.into_copy(),
                _ => {}
            }
            self.ops.push(op);
        }
    }

    fn add_control(&mut self, control: Control, operation: &Operation) {
        let op = self.component(0).reading(operation.reads());
        match control {
            Control::Kill(_) | Control::Barrier => self.ops.push(op.effect()),
            Control::Jump { .. } | Control::Branch { .. } | Control::Predicate { .. } => {
                let target = self.instruction.target(self.index);
                self.ops.push(Op {
                    role: Role::Branch,
                    target,
                    ..op
                });
            }
            Control::EndPredication | Control::EndPreamble => {}
            Control::End | Control::Chain => {
                for (number, &(place, port)) in self.linkage.outputs.iter().enumerate() {
                    let mut op = self.op(number, digest(port));
                    op.reads.push(place.atoms());
                    self.ops.push(Op {
                        role: Role::Output(port),
                        ..op
                    });
                }
            }
        }
    }

    fn add_varyings(&mut self, fetch: &VaryingFetch) {
        for (number, step) in fetch.steps.iter().enumerate() {
            let weights = step.weights.iter().flatten().map(|weight| weight.place);
            let key = digest((step.location, step.narrows, step.weights.is_some()));
            let op = self.op(number, key).reading(weights).writing(step.target);
            self.ops.push(Op {
                varying: step.location.try_into().ok(),
                ..op
            });
        }
    }

    /// What an instruction reads, once the table of aliases has had its say.
    fn reads_of(&self, operation: &Operation) -> Vec<Place> {
        let unaliased = |place: Place| {
            let alias = self
                .aliases
                .iter()
                .rfind(|(name, _)| place == Place::Register(*name));
            let source = alias.and_then(|&(_, operand)| Source::unsigned(operand).ok());
            source.map_or(place, |source| source.place)
        };
        operation.reads().into_iter().map(unaliased).collect()
    }

    /// One operation for each result, each of which reads everything.
    fn add_results(&mut self, operation: &Operation, finish: fn(Op) -> Op) {
        let reads = self.reads_of(operation);
        for (number, target) in operation.targets().into_iter().enumerate() {
            let op = self
                .component(number)
                .reading(reads.iter().copied())
                .writing(target);
            self.ops.push(Op {
                is_parallel: number > 0,
                ..finish(op)
            });
        }
    }

    fn add_access(&mut self, access: &MemoryAccess, operation: &Operation) {
        match access {
            MemoryAccess::Load { address, .. } => match self.spill_slot(address) {
                Some(slot) => self.add_fills(slot, operation),
                None if address.space() == Space::Private => {
                    self.add_results(operation, |mut op| {
                        op.reads.push(ARRAYS);
                        Op {
                            is_fragile: true,
                            ..op
                        }
                    });
                }
                None if matches!(address.base, Base::Uniform { .. }) => {
                    self.add_results(operation, |op| op);
                }
                None => self.add_results(operation, Op::ordered),
            },
            MemoryAccess::LoadTexel { .. } | MemoryAccess::ImageSize { .. } => {
                self.add_results(operation, Op::ordered);
            }
            MemoryAccess::Atomic(_) => self.add_results(operation, Op::effect),
            MemoryAccess::Store { address, data } => self.add_stores(address, data, operation),
            MemoryAccess::StoreTexel { .. } => self
                .ops
                .push(self.component(0).reading(operation.reads()).effect()),
            MemoryAccess::FillConsts(fill) => self.add_consts(fill, operation),
        }
    }

    /// The place of each component of an access to private memory at a constant address.
    fn spill_slot(&self, address: &Address) -> Option<impl Fn(usize) -> Storage + use<>> {
        let Base::Scratch {
            space: Space::Private,
            offset,
            ..
        } = address.base
        else {
            return None;
        };
        let first = u64::from((self.first_literal)(self.index)?.wrapping_add_signed(offset));
        let bytes = address.bytes;
        let place = move |component: usize| Storage::Private {
            address: first + component as u64 * u64::from(bytes),
            bytes,
        };
        (bytes > 1).then_some(place)
    }

    fn add_fills(&mut self, slot: impl Fn(usize) -> Storage, operation: &Operation) {
        for (number, target) in operation.targets().into_iter().enumerate() {
            let mut op = self.op(number, 0).writing(target);
            op.reads.push(slot(number).atoms());
            self.ops.push(op.into_copy());
        }
    }

    fn add_stores(&mut self, address: &Address, data: &[Source], operation: &Operation) {
        let slot = self.spill_slot(address);
        let reads = operation.reads();
        let of_address = &reads[..reads.len() - data.len()];
        for (number, source) in data.iter().enumerate() {
            if let Some(slot) = &slot {
                let mut op = self.op(number, 0).reading([source.place]);
                op.writes.push(slot(number).atoms());
                self.ops.push(op.into_copy());
                continue;
            }
            let mut op = self
                .component(number)
                .reading(of_address.iter().copied().chain([source.place]));
            if address.space() == Space::Private {
                op.reads.push(ARRAYS);
                op.writes.push(ARRAYS);
                self.ops.push(Op {
                    is_fragile: true,
                    ..op
                });
            } else {
                self.ops.push(op.effect());
            }
        }
    }

    fn add_consts(&mut self, fill: &ConstFill, operation: &Operation) {
        let index = if fill.index.is_some() {
            (self.first_literal)(self.index)
        } else {
            Some(0)
        };
        let reads = operation.reads();
        let Some(first) = index.map(|index| fill.first + index as usize) else {
            let op = self.component(0).reading(reads).effect();
            return self.ops.push(Op {
                is_fragile: true,
                ..op
            });
        };
        let of_values = &reads[usize::from(fill.index.is_some())..];
        let ops = match &fill.values {
            ConstValues::Registers(sources) => {
                let copy = |number: usize| self.op(number, 0).reading([of_values[number]]);
                Vec::from_iter((0..sources.len()).map(copy))
            }
            ConstValues::Pushed(words) => {
                Vec::from_iter(words.clone().map(|word| self.component(word)))
            }
            &ConstValues::Memory { words, .. } => {
                let load = |number| self.component(number).reading(of_values.iter().copied());
                Vec::from_iter((0..words.into()).map(load))
            }
        };
        let copies = matches!(fill.values, ConstValues::Registers(_));
        for (slot, mut op) in (first..).zip(ops) {
            op.writes.push(Storage::Const(slot).atoms());
            self.ops.push(if copies { op.into_copy() } else { op });
        }
    }
}
