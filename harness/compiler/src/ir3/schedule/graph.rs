//! The dependences within one block, on values before allocation and on registers after it.

use shadersim::ir3::{AtomicSpace, Kind, Opcode, Profile};
use smallvec::SmallVec;

use crate::ir3::code::{Code, Instr, Reg, Unit};
use crate::ir3::scoreboard;
use crate::plant::ir3 as bug;

/// Something whose readers and writers must keep their order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Resource(pub usize);

impl Resource {
    const GLOBAL_MEMORY: Self = Self(0);
    const LOCAL_MEMORY: Self = Self(1);
    const PRIVATE_MEMORY: Self = Self(2);
    /// Which lanes are alive. `kill` writes it, and varying fetches and derivatives read it.
    const LANES: Self = Self(3);
    const ADDRESS: Self = Self(4);
    const FIRST_PREDICATE: usize = 5;
    const FIRST_REGISTER: usize = 9;

    pub fn count(code: &Code) -> usize {
        Self::FIRST_REGISTER
            + if code.is_allocated {
                scoreboard::REGISTER_CELLS
            } else {
                code.values
            }
    }

    fn is_storage(self) -> bool {
        self.0 >= Self::ADDRESS.0
    }

    fn loses_readers(self) -> bool {
        self == Self::PRIVATE_MEMORY && bug::STORE_PASSES_PRIVATE_LOAD.is_planted()
            || self == Self::ADDRESS && bug::MOVA_PASSES_INDEXED_READ.is_planted()
    }

    fn of_register(code: &Code, reg: Reg) -> impl Iterator<Item = Self> {
        let cells = if code.is_allocated {
            reg.cells()
        } else {
            reg.index()..reg.index() + 1
        };
        let count = if bug::POSTSCHED_MISSES_HIGH_HALF.is_planted() {
            1
        } else {
            2
        };
        cells
            .take(count)
            .map(|cell| Self(Self::FIRST_REGISTER + cell))
    }

    /// Visits what an instruction reads, and then with `true` what it writes.
    pub fn each(code: &Code, instr: &Instr, mut visit: impl FnMut(Self, bool)) {
        use Opcode::*;
        let machine = &instr.machine;
        let opcode = instr.machine.opcode;
        for read in instr
            .uses
            .iter()
            .flat_map(|part| Self::of_register(code, part.reg))
        {
            visit(read, false);
        }
        for (operand, writes) in [(machine.srcs[0], false), (machine.dst, true)] {
            match operand.kind {
                Kind::RelativeConst(_) | Kind::Address(_) => visit(Self::ADDRESS, writes),
                Kind::Predicate(component) => {
                    visit(Self(Self::FIRST_PREDICATE + usize::from(component)), writes);
                }
                _ => {}
            }
        }
        let (state, writes): (&[Self], bool) = match (opcode, opcode.atomic()) {
            (Ldp | Stp, _) => (&[Self::PRIVATE_MEMORY], opcode == Stp),
            (Ldl | Stl, _) | (_, Some((AtomicSpace::Local, _))) => {
                (&[Self::LOCAL_MEMORY], opcode != Ldl)
            }
            (LdibB | StibB, _) | (_, Some(_)) => (&[Self::GLOBAL_MEMORY], opcode != LdibB),
            (Fence | Bar, _) => (&[Self::GLOBAL_MEMORY, Self::LOCAL_MEMORY], true),
            (Kill, _) => (&[Self::GLOBAL_MEMORY, Self::LANES], true),
            (BaryF | FlatB | Sam | Samb | Dsx | Dsy, _) => (&[Self::LANES], false),
            _ => (&[], false),
        };
        for &resource in state {
            visit(resource, writes);
        }
        for written in instr
            .defs
            .iter()
            .flat_map(|part| Self::of_register(code, part.reg))
        {
            visit(written, true);
        }
    }
}

/// What must happen between two instructions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Gap {
    Slots(u8),
    /// `(ss)`
    ShortWait,
    /// `(sy)`
    LongWait,
    /// Either flag.
    AnyWait,
}

#[derive(Clone, Debug, Default)]
pub struct Node {
    pub successors: SmallVec<[(usize, Gap); 4]>,
    pub predecessors: u32,
    /// The cycles from its issue to the end of the block, along the longest path.
    pub height: u32,
}

/// Builds the graphs of one block after another.
pub struct Graphs<'a> {
    profile: &'a Profile,
    /// By resource, within the current block: its last writer, and who has read it since.
    accesses: Vec<(Option<usize>, SmallVec<[usize; 2]>)>,
    touched: Vec<usize>,
}

impl<'a> Graphs<'a> {
    pub fn new(code: &Code, profile: &'a Profile) -> Self {
        Self {
            profile,
            accesses: vec![Default::default(); Resource::count(code)],
            touched: Vec::new(),
        }
    }

    pub fn build(&mut self, code: &Code, body: &[Instr]) -> Vec<Node> {
        let mut nodes = vec![Node::default(); body.len()];
        for (later, instr) in body.iter().enumerate() {
            let mut link = |earlier: usize, gap: Gap| {
                if earlier != later && nodes[earlier].successors.last() != Some(&(later, gap)) {
                    nodes[earlier].successors.push((later, gap));
                    nodes[later].predecessors += 1;
                }
            };
            Resource::each(code, instr, |resource, writes| {
                self.touched.push(resource.0);
                let (writer, readers) = &mut self.accesses[resource.0];
                if let Some(writer) = *writer {
                    link(
                        writer,
                        after_write(self.profile, code, &body[writer], instr, resource, writes),
                    );
                }
                if writes {
                    for reader in readers.drain(..) {
                        link(reader, after_read(&body[reader], resource));
                    }
                    *writer = Some(later);
                } else if !resource.loses_readers() {
                    readers.push(later);
                }
            });
        }
        for resource in self.touched.drain(..) {
            self.accesses[resource] = Default::default();
        }
        self.measure(&mut nodes, body);
        nodes
    }

    fn measure(&self, nodes: &mut [Node], body: &[Instr]) {
        for (place, instr) in body.iter().enumerate().rev() {
            let through = |&(successor, gap): &(usize, Gap)| {
                nodes[successor].height
                    + match gap {
                        Gap::Slots(slots) => 1 + u32::from(slots),
                        Gap::AnyWait => 1,
                        Gap::ShortWait | Gap::LongWait => scoreboard::latency(self.profile, instr),
                    }
            };
            // The branch that ends the block is no node, and what later blocks use should be under
            // way early.
            let at_end = match instr.machine.dst.kind {
                Kind::Predicate(_) => 1 + u32::from(self.profile.distances.other),
                _ => scoreboard::latency(self.profile, instr),
            };
            nodes[place].height = nodes[place]
                .successors
                .iter()
                .map(through)
                .fold(at_end, u32::max);
        }
    }
}

fn after_write(
    profile: &Profile,
    code: &Code,
    writer: &Instr,
    user: &Instr,
    on: Resource,
    writes: bool,
) -> Gap {
    match writer.unit() {
        _ if !on.is_storage() => Gap::Slots(0),
        Unit::Short => Gap::ShortWait,
        Unit::Long => Gap::LongWait,
        Unit::Alu if !writes => {
            let reads = user
                .uses
                .iter()
                .filter(|part| Resource::of_register(code, part.reg).any(|read| read == on));
            let written_half = writer.defs.first().is_some_and(|part| part.reg.half);
            let distance = reads
                .map(|part| scoreboard::distance(profile, user, part, written_half))
                .max();
            Gap::Slots(distance.unwrap_or(profile.distances.other))
        }
        Unit::Alu | Unit::Flow => Gap::Slots(0),
    }
}

fn after_read(reader: &Instr, on: Resource) -> Gap {
    match reader.unit() {
        Unit::Short if on.is_storage() => Gap::ShortWait,
        Unit::Long if on.is_storage() => Gap::AnyWait,
        _ => Gap::Slots(0),
    }
}
