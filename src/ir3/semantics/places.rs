//! Everything that an operation names, for whoever follows values without computing them.

use super::Operation;
use super::control::{Control, Predicate, Takers};
use super::cross_lane::Exchange;
use super::memory::{Address, Base, ConstValues, MemoryAccess, StorageBuffer, Texel};
use super::source::{Place, Results, Source, Target};
use super::texture::{Alias, TextureAccess, TextureBinding};

impl Operation {
    /// The registers, consts and immediates that it reads, before any alias is applied. A relative
    /// place also reads `a0.x`.
    pub fn reads(&self) -> Vec<Place> {
        let mut reads = Reads(Vec::new());
        reads.operation(self);
        reads.0
    }

    /// The registers that it writes.
    pub fn targets(&self) -> Vec<Target> {
        let all = |results: &Results| {
            results
                .destinations
                .iter()
                .map(|destination| destination.target)
                .collect()
        };
        match self {
            Self::Compute(alu)
            | Self::ParallelMove(alu)
            | Self::MoveFromLane { moves: alu, .. } => {
                alu.steps.iter().map(|step| step.target).collect()
            }
            Self::Varying(fetch) => fetch.steps.iter().map(|step| step.target).collect(),
            Self::CrossLane(cross_lane) => all(&cross_lane.results),
            Self::Texture(access) => match &**access {
                TextureAccess::WarmUp => Vec::new(),
                TextureAccess::Sample(sample) => all(&sample.results),
                TextureAccess::Query { results, .. } => all(results),
            },
            Self::Memory(access) => match &**access {
                MemoryAccess::Load { results, .. }
                | MemoryAccess::LoadTexel { results, .. }
                | MemoryAccess::ImageSize { results, .. } => all(results),
                MemoryAccess::Atomic(atomic) => all(&atomic.results),
                MemoryAccess::Store { .. }
                | MemoryAccess::StoreTexel { .. }
                | MemoryAccess::FillConsts(_) => Vec::new(),
            },
            Self::Nothing | Self::Fence { .. } | Self::Control(_) | Self::Alias(_) => Vec::new(),
        }
    }
}

struct Reads(Vec<Place>);

impl Reads {
    fn add<'a>(&mut self, sources: impl IntoIterator<Item = &'a Source>) {
        self.0
            .extend(sources.into_iter().map(|source| source.place));
    }

    fn operation(&mut self, operation: &Operation) {
        match operation {
            Operation::Compute(alu) | Operation::ParallelMove(alu) => {
                self.add(alu.steps.iter().flat_map(|step| &step.sources));
            }
            Operation::MoveFromLane { moves, lane } => {
                self.add([lane]);
                self.add(moves.steps.iter().flat_map(|step| &step.sources));
            }
            Operation::Control(control) => self.control(control),
            Operation::Varying(fetch) => {
                self.add(fetch.steps.iter().flat_map(|step| &step.weights).flatten());
            }
            Operation::Texture(access) => self.texture(access),
            Operation::CrossLane(cross_lane) => {
                self.add(&cross_lane.sources);
                if let Exchange::QuadBroadcast(source) | Exchange::Shuffle(_, source) =
                    &cross_lane.exchange
                {
                    self.add([source]);
                }
            }
            Operation::Memory(access) => self.memory(access),
            Operation::Alias(Alias::Output { source, .. }) => self.add([source]),
            Operation::Alias(Alias::Argument { .. })
            | Operation::Nothing
            | Operation::Fence { .. } => {}
        }
    }

    fn control(&mut self, control: &Control) {
        let predicates = match control {
            Control::Predicate { .. } => &[Predicate::P0],
            Control::Kill(predicate) => std::slice::from_ref(predicate),
            Control::Branch { takers, .. } => match takers {
                Takers::Where(one) | Takers::AllIfAny(one) | Takers::AllIfEvery(one) => {
                    std::slice::from_ref(one)
                }
                Takers::WhereEither(two) | Takers::WhereBoth(two) => two,
                Takers::AllButFirst | Takers::ClusterButLast | Takers::AllOfLaterWaves => &[],
            },
            _ => &[],
        };
        self.0.extend(
            predicates
                .iter()
                .map(|predicate| Place::Register(predicate.cell)),
        );
    }

    fn texture(&mut self, access: &TextureAccess) {
        match access {
            TextureAccess::WarmUp => {}
            TextureAccess::Sample(sample) => {
                self.add(&sample.arguments);
                self.binding(&sample.binding);
            }
            TextureAccess::Query {
                argument, binding, ..
            } => {
                self.add(argument);
                self.binding(binding);
            }
        }
    }

    fn binding(&mut self, binding: &TextureBinding) {
        self.add(
            binding
                .extension
                .as_ref()
                .map(|extension| &extension.source),
        );
        self.add(binding.indices.iter().flatten());
    }

    fn memory(&mut self, access: &MemoryAccess) {
        match access {
            MemoryAccess::Load { address, .. } => self.address(address),
            MemoryAccess::Store { address, data } => {
                self.address(address);
                self.add(data);
            }
            MemoryAccess::Atomic(atomic) => {
                self.address(&atomic.address);
                self.add(&atomic.data);
                self.add(&atomic.expected);
            }
            MemoryAccess::LoadTexel { texel, .. } => self.texel(texel),
            MemoryAccess::StoreTexel { texel, data } => {
                self.texel(texel);
                self.add(data);
            }
            MemoryAccess::ImageSize { image, .. } => self.add([&image.index]),
            MemoryAccess::FillConsts(fill) => {
                self.add(&fill.index);
                match &fill.values {
                    ConstValues::Registers(sources) => self.add(sources),
                    ConstValues::Memory { address, .. } => self.address(address),
                    ConstValues::Pushed(_) => {}
                }
            }
        }
    }

    fn texel(&mut self, texel: &Texel) {
        self.add(&texel.coordinates);
        self.add([&texel.image.index]);
    }

    fn address(&mut self, address: &Address) {
        match &address.base {
            Base::Scratch { start, .. } => self.add([start]),
            Base::Global { pointer, index, .. } => self.add(pointer.iter().chain(index)),
            Base::Uniform { buffer, row, .. } => self.add([row, &buffer.index]),
            Base::Storage { buffer, index, .. } => {
                match buffer {
                    StorageBuffer::Direct(resource) => self.add([&resource.index]),
                    StorageBuffer::AsTexture(binding) => self.binding(binding),
                }
                self.add([index]);
            }
            Base::Texel(texel) => self.texel(texel),
        }
    }
}
