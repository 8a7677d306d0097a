//! An instruction as a list of lanes that flow into other lanes.

use smallvec::{SmallVec, smallvec};

use crate::pp::*;

/// Something that holds one number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    Register(Scalar),
    /// A lane of the varying unit's result, on its way to the sampler.
    Coordinate(u8),
    /// A lane of the stack, counted four to a temporary.
    Temporary(i32),
    /// The lane of the stack that a computed address picks.
    SomeTemporary,
}

/// A use that makes a value matter.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sink {
    Address,
    Branch,
    Output(OutputBinding),
}

/// One lane's worth of one unit's work.
#[derive(Clone, Debug)]
pub struct Transfer {
    /// [`Slot::Control`] stands for handing over the outputs at `stop`.
    pub unit: Slot,
    pub reads: SmallVec<[Place; 4]>,
    pub writes: SmallVec<[Place; 2]>,
    pub sink: Option<Sink>,
}

/// When a unit runs. Those with equal numbers run side by side: all read, then all write.
pub fn stage(unit: Slot) -> u8 {
    match unit {
        Slot::Const0 | Slot::Const1 => 0,
        Slot::Varying => 1,
        Slot::Sampler => 2,
        Slot::Load => 3,
        Slot::Vmul | Slot::Smul => 4,
        Slot::Vadd | Slot::Sadd => 5,
        Slot::Combiner => 6,
        Slot::Store => 7,
        Slot::Branch => 8,
        Slot::Control | Slot::Padding => 9,
    }
}

/// The transfers of each stage in turn.
pub fn stages(transfers: &[Transfer]) -> impl DoubleEndedIterator<Item = &[Transfer]> {
    transfers.chunk_by(|a, b| stage(a.unit) == stage(b.unit))
}

/// What an instruction moves, in pipeline order.
pub fn of(instruction: &Instruction, interface: &Interface) -> Vec<Transfer> {
    let mut list = List(Vec::new());
    if let Some(varying) = instruction.varying {
        list.varying(varying);
    }
    if let Some(sampler) = instruction.sampler {
        list.sink(Slot::Sampler, sampler.offset, Sink::Address);
        let coordinate = instruction
            .varying
            .map_or(Mask::NONE, Varying::coordinate_lanes)
            .lanes()
            .map(Place::Coordinate);
        let reads = coordinate.chain(sampler.lod.scalar().map(Place::Register));
        list.flow(
            Slot::Sampler,
            reads,
            Dest::from(Register::TEXTURE).scalars().map(Place::Register),
        );
    }
    if let Some(load) = instruction.load {
        list.sink(Slot::Load, load.address().offset, Sink::Address);
        for lane in 0..4 {
            let read = matches!(load, Load::Temporary(_)).then(|| temporary(load.address(), lane));
            list.flow(
                Slot::Load,
                read,
                [Place::Register(Register::UNIFORM.lane(lane))],
            );
        }
    }
    for (unit, alu) in instruction.alus() {
        list.alu(instruction, unit, alu);
    }
    match instruction.store {
        Some(Store::Temporary(address, from)) => {
            list.sink(Slot::Store, address.offset, Sink::Address);
            for lane in 0..address.width as u8 {
                let read = Place::Register(from.register.lane(from.lane + lane));
                list.flow(Slot::Store, [read], [temporary(address, lane)]);
            }
        }
        Some(Store::ReadColor(dest) | Store::ReadDepth(dest)) => {
            list.flow(
                Slot::Store,
                None,
                Dest::from(dest).scalars().map(Place::Register),
            );
        }
        None => {}
    }
    match instruction.branch {
        Some(Branch::Jump {
            condition, args, ..
        }) if condition.compares() => list.sink(Slot::Branch, args, Sink::Branch),
        _ => {}
    }
    for output in interface.outputs().filter(|_| instruction.can_finish()) {
        list.sink(
            Slot::Control,
            (0..output.lanes).map(|lane| output.register.lane(lane)),
            Sink::Output(output),
        );
    }
    list.0
}

fn temporary(address: Address, lane: u8) -> Place {
    if address.offset.is_some() {
        Place::SomeTemporary
    } else {
        Place::Temporary(address.component(lane))
    }
}

/// The register lanes that one lane of an ALU's result comes from.
fn alu_reads(alu: &Alu, lane: u8) -> SmallVec<[Scalar; 4]> {
    let mut reads: SmallVec<_> = match alu.op.folded_lanes() {
        Some(count) => (0..count).map(|lane| alu.args[0].scalar(lane)).collect(),
        None => alu
            .sources()
            .iter()
            .map(|source| source.scalar(lane))
            .collect(),
    };
    if alu.op == Op::Sel {
        reads.push(Register::SMUL.lane(0));
    }
    reads
}

struct List(Vec<Transfer>);

impl List {
    fn flow(
        &mut self,
        unit: Slot,
        reads: impl IntoIterator<Item = Place>,
        writes: impl IntoIterator<Item = Place>,
    ) {
        let reads = reads.into_iter().collect();
        let writes = writes.into_iter().collect();
        self.0.push(Transfer {
            unit,
            reads,
            writes,
            sink: None,
        });
    }

    fn sink(&mut self, unit: Slot, reads: impl IntoIterator<Item = Scalar>, sink: Sink) {
        let reads: SmallVec<_> = reads.into_iter().map(Place::Register).collect();
        if !reads.is_empty() {
            self.0.push(Transfer {
                unit,
                reads,
                writes: smallvec![],
                sink: Some(sink),
            });
        }
    }

    fn varying(&mut self, varying: Varying) {
        if let VaryingSource::Interpolated(address, _) = varying.source {
            self.sink(Slot::Varying, address.offset, Sink::Address);
        }
        let dest = varying.dest;
        for lane in Mask(dest.mask.0 | varying.coordinate_lanes().0).lanes() {
            let reads: SmallVec<[Place; 4]> = match varying.source {
                VaryingSource::Register(source, projection) => {
                    let also: &[u8] = match projection {
                        Projection::DivideByZ => &[2],
                        Projection::DivideByW => &[3],
                        Projection::Normalize => &[0, 1, 2],
                        Projection::None | Projection::Cube => &[],
                    };
                    [lane]
                        .iter()
                        .chain(also)
                        .map(|&lane| Place::Register(source.scalar(lane)))
                        .collect()
                }
                _ => smallvec![],
            };
            let kept = (dest.register != Register::DISCARD && dest.mask.has(lane))
                .then(|| dest.register.lane(lane));
            self.flow(
                Slot::Varying,
                reads,
                kept.map(Place::Register)
                    .into_iter()
                    .chain([Place::Coordinate(lane)]),
            );
        }
    }

    fn alu(&mut self, instruction: &Instruction, unit: Slot, alu: &Alu) {
        // A multiplier also computes what the adder takes from it.
        let (lanes, product) = match unit {
            Slot::Vmul => {
                let read = instruction
                    .vadd
                    .iter()
                    .flat_map(|add| add.dest.mask.lanes().flat_map(|at| alu_reads(add, at)));
                let taken = read
                    .filter(|scalar| scalar.register == Register::VMUL)
                    .map(|scalar| scalar.lane);
                (
                    taken.chain(alu.dest.mask.lanes()).collect(),
                    Some(Register::VMUL),
                )
            }
            Slot::Smul if alu.dest.mask == Mask::NONE => (Mask::first(1), Some(Register::SMUL)),
            Slot::Smul => (alu.dest.mask, Some(Register::SMUL)),
            _ => (alu.dest.mask, None),
        };
        for lane in lanes.lanes() {
            let kept = alu
                .dest
                .mask
                .has(lane)
                .then(|| alu.dest.register.lane(lane));
            let product =
                product.map(|register| register.lane(if unit == Slot::Smul { 0 } else { lane }));
            let writes = kept.into_iter().chain(product).map(Place::Register);
            self.flow(
                unit,
                alu_reads(alu, lane).into_iter().map(Place::Register),
                writes,
            );
        }
    }
}

/// A unit as a message names it.
pub fn unit_name(unit: Slot) -> &'static str {
    match unit {
        Slot::Varying => "the varying unit",
        Slot::Sampler => "the sampler",
        Slot::Load => "the load",
        Slot::Vmul => "the vector multiplier",
        Slot::Smul => "the scalar multiplier",
        Slot::Vadd => "the vector adder",
        Slot::Sadd => "the scalar adder",
        Slot::Combiner => "the combiner",
        Slot::Store => "the store",
        Slot::Branch => "the branch",
        Slot::Const0 => "`const0`",
        Slot::Const1 => "`const1`",
        Slot::Control | Slot::Padding => "`stop`",
    }
}
