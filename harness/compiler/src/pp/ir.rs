//! The back end's IR: the machine's operations, on any number of variables.
//!
//! - A variable has up to four lanes, each of which may be written on its own and more than once.
//!   Every lane is written on all paths before it is read.
//! - A destination and its operands are lists of lanes that match by position. The PP has a full
//!   swizzle and a write mask, so the allocator may give a variable any lanes of one register.
//! - Constants, uniforms, array elements and texels are operands: they reach an ALU through a
//!   pipeline register.
//! - Only a block's last operation can branch. A block that does not leave goes on to the next.

use std::ops::{Deref, Range};

use shadersim::pp::{self, Condition, Modifier, Op, Projection, Slot, VaryingSource};
use smallvec::SmallVec;

/// Up to four lane numbers, in any order.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Lanes {
    lanes: [u8; 4],
    count: u8,
}

impl Lanes {
    /// The lanes of a set of bits, lowest first.
    pub fn of_mask(mask: u8) -> Self {
        pp::Mask(mask).lanes().collect()
    }

    pub fn mask(self) -> u8 {
        self.into_iter().collect::<pp::Mask>().0
    }

    /// Each lane replaced by its entry in a table.
    pub fn through(self, table: &[u8]) -> Self {
        self.into_iter()
            .map(|lane| table[usize::from(lane)])
            .collect()
    }
}

impl Deref for Lanes {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.lanes[..self.count.into()]
    }
}

impl IntoIterator for Lanes {
    type Item = u8;
    type IntoIter = std::iter::Take<std::array::IntoIter<u8, 4>>;

    fn into_iter(self) -> Self::IntoIter {
        self.lanes.into_iter().take(self.count.into())
    }
}

impl FromIterator<u8> for Lanes {
    fn from_iter<T: IntoIterator<Item = u8>>(lanes: T) -> Self {
        lanes.into_iter().fold(Self::default(), |mut list, lane| {
            list.lanes[usize::from(list.count)] = lane;
            Self {
                count: list.count + 1,
                ..list
            }
        })
    }
}

/// An index into [`Code::homes`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Variable(pub u32);

impl Variable {
    /// Stands for all arrays, so that their loads and stores keep their order as any reads and
    /// writes do.
    pub const ARRAYS: Self = Self(0);

    pub fn index(self) -> usize {
        self.0 as usize
    }

    pub fn slice(self, lanes: impl IntoIterator<Item = u8>) -> Slice {
        Slice {
            variable: self,
            lanes: lanes.into_iter().collect(),
        }
    }
}

/// Where a variable lives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Home {
    Register,
    /// Spilled to this temporary.
    Stack(i16),
    /// The home of [`Variable::ARRAYS`].
    Arrays,
}

/// Some lanes of a variable.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Slice {
    pub variable: Variable,
    pub lanes: Lanes,
}

impl Slice {
    /// Each lane's place in tables that have four entries for each variable.
    pub fn cells(self) -> impl Iterator<Item = usize> {
        self.lanes
            .into_iter()
            .map(move |lane| self.variable.index() * 4 + usize::from(lane))
    }

    pub fn overlaps(self, other: Slice) -> bool {
        self.variable == other.variable && self.lanes.mask() & other.lanes.mask() != 0
    }
}

/// A vec4 among the uniforms or the temporaries.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Row {
    pub index: i16,
    /// One lane, which is added to the index.
    pub offset: Option<Slice>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Coordinate {
    Varying(pp::Address),
    /// If it is projected, the divisor is its fourth lane.
    Variable(Slice),
}

/// The work of the varying unit and the sampler.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Sample {
    pub descriptor: Row,
    pub coordinate: Coordinate,
    pub axes: u8,
    pub projection: Projection,
    /// The level of detail, or its bias.
    pub level: Option<Slice>,
    pub is_bias: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    Variable(Variable),
    /// The bits of fp16 values.
    Constant([u16; 4]),
    Uniform(Row),
    Array(Row),
    Texel(Sample),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Operand {
    pub origin: Origin,
    pub lanes: Lanes,
    pub abs: bool,
    pub neg: bool,
}

impl Operand {
    pub fn new(origin: Origin, lanes: impl IntoIterator<Item = u8>) -> Self {
        Self {
            origin,
            lanes: lanes.into_iter().collect(),
            abs: false,
            neg: false,
        }
    }

    /// One number in each of `count` lanes.
    pub fn number(value: f32, count: usize) -> Self {
        Self::new(
            Origin::Constant(pp::constant([value; 4])),
            (0..count).map(|_| 0),
        )
    }

    /// Its lanes at these positions.
    pub fn pick(self, positions: impl IntoIterator<Item = u8>) -> Self {
        Self {
            lanes: positions
                .into_iter()
                .collect::<Lanes>()
                .through(&self.lanes),
            ..self
        }
    }

    pub fn is_plain(self) -> bool {
        !self.abs && !self.neg
    }

    /// The lanes that it names, if it is a variable.
    pub fn slice(self) -> Option<Slice> {
        if let Origin::Variable(variable) = self.origin {
            Some(Slice {
                variable,
                lanes: self.lanes,
            })
        } else {
            None
        }
    }
}

impl From<Slice> for Operand {
    fn from(slice: Slice) -> Self {
        Self::new(Origin::Variable(slice.variable), slice.lanes)
    }
}

/// What an operation does. Its operands are listed in brackets.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// Any but `sel`. A sum has one result, and an operand of three or four lanes.
    Alu(Op),
    /// `[accept, reject, ...]`: the scalar multiplier applies this to the other operands, and an
    /// adder selects.
    Select(Op),
    /// Each lane gets the same lane of the source.
    Varying(VaryingSource),
    /// `[value]`: a move to a variable on the stack.
    Spill,
    /// `[value]`, whose lanes are in order from x.
    StoreArray(Row),
    /// `[a, b]`, or nothing if it is always taken. The target is a block.
    Branch(Condition, usize),
    Discard,
    /// `[colour]` or `[colour, depth]`, whose lanes are in order from x.
    Stop,
}

/// The steps of the pipeline. What one writes, the later ones see.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stage {
    Varying,
    Sampler,
    Load,
    Multiply,
    Add,
    Combine,
    Store,
    Branch,
}

impl Stage {
    pub const COUNT: usize = 8;

    /// [`Slot::Control`] stands for `stop`.
    pub fn of(unit: Slot) -> Self {
        match unit {
            Slot::Varying => Self::Varying,
            Slot::Vmul | Slot::Smul => Self::Multiply,
            Slot::Vadd | Slot::Sadd => Self::Add,
            Slot::Combiner => Self::Combine,
            Slot::Store => Self::Store,
            _ => Self::Branch,
        }
    }
}

/// Who reads a variable.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reader {
    /// The operation's own unit.
    Unit,
    /// The scalar multiplier, for a select.
    Test,
    /// A unit that takes an address, a coordinate or a level.
    Fetch(Stage),
}

impl Reader {
    /// When it reads a variable with this home, for an operation on `unit`.
    pub fn stage(self, home: Home, unit: Slot) -> Stage {
        match (self, home) {
            (_, Home::Stack(_)) => Stage::Load,
            (Self::Unit, _) => Stage::of(unit),
            (Self::Test, _) => Stage::Multiply,
            (Self::Fetch(stage), _) => stage,
        }
    }
}

#[derive(Clone, Debug)]
pub struct Operation {
    pub kind: Kind,
    pub modifier: Modifier,
    pub dest: Option<Slice>,
    pub args: SmallVec<[Operand; 4]>,
    /// Its place in its block before spilling. Spill code has none.
    pub original: Option<usize>,
}

impl Operation {
    pub fn new(kind: Kind, dest: impl Into<Option<Slice>>, args: &[Operand]) -> Self {
        Self {
            kind,
            modifier: Modifier::None,
            dest: dest.into(),
            args: args.into(),
            original: None,
        }
    }

    pub fn mov(dest: Slice, source: Operand) -> Self {
        Self::new(Kind::Alu(Op::Mov), dest, &[source])
    }

    pub fn jump(target: usize) -> Self {
        Self::new(Kind::Branch(Condition::Always, target), None, &[])
    }

    pub fn is_arithmetic(&self) -> bool {
        matches!(self.kind, Kind::Alu(_) | Kind::Select(_))
    }

    /// Replaces each slice that it reads.
    pub fn map_reads(&mut self, mut map: impl FnMut(Slice, Reader) -> Slice) {
        let mut fetch = |slice: Option<&mut Slice>, stage| {
            if let Some(it) = slice {
                *it = map(*it, Reader::Fetch(stage));
            }
        };
        let mut arrays = Variable::ARRAYS.slice([0]);
        if let Kind::StoreArray(row) = &mut self.kind {
            fetch(row.offset.as_mut(), Stage::Store);
            fetch(Some(&mut arrays), Stage::Store);
        }
        for arg in &mut self.args {
            match &mut arg.origin {
                Origin::Variable(_) | Origin::Constant(_) => {}
                Origin::Uniform(row) => fetch(row.offset.as_mut(), Stage::Load),
                Origin::Array(row) => {
                    fetch(row.offset.as_mut(), Stage::Load);
                    fetch(Some(&mut arrays), Stage::Load);
                }
                Origin::Texel(sample) => {
                    if let Coordinate::Variable(slice) = &mut sample.coordinate {
                        fetch(Some(slice), Stage::Varying);
                    }
                    fetch(sample.level.as_mut(), Stage::Sampler);
                    fetch(sample.descriptor.offset.as_mut(), Stage::Sampler);
                }
            }
        }
        for (position, arg) in self.args.iter_mut().enumerate() {
            if let Some(slice) = arg.slice() {
                let mapped = map(
                    slice,
                    if position < 2 {
                        Reader::Unit
                    } else {
                        Reader::Test
                    },
                );
                arg.origin = Origin::Variable(mapped.variable);
                arg.lanes = mapped.lanes;
            }
        }
    }

    /// Each slice that it reads, in an order that spilling does not change.
    pub fn reads(&self) -> SmallVec<[(Slice, Reader); 4]> {
        let mut reads = SmallVec::new();
        self.clone().map_reads(|slice, reader| {
            reads.push((slice, reader));
            slice
        });
        reads
    }

    /// Every slice that it reads or writes.
    pub fn slices(&self) -> impl Iterator<Item = Slice> + use<> {
        self.reads()
            .into_iter()
            .map(|(slice, _)| slice)
            .chain(self.dest)
    }

    /// The variables that it moves with no swizzle. Their lanes must be the same lanes of their
    /// register.
    pub fn pinned(&self) -> impl Iterator<Item = Variable> {
        let (dest, args): (_, &[Operand]) = match self.kind {
            Kind::Varying(_) => (self.dest, &[]),
            Kind::Spill if self.args[0].lanes.len() == 1 => (None, &[]),
            Kind::Spill | Kind::StoreArray(_) | Kind::Stop => (None, &self.args),
            _ => (None, &[]),
        };
        args.iter()
            .filter_map(|arg| arg.slice())
            .chain(dest)
            .map(|slice| slice.variable)
    }
}

/// A fragment shader.
#[derive(Clone, Debug)]
pub struct Code {
    pub blocks: Vec<Vec<Operation>>,
    /// By [`Variable`].
    pub homes: Vec<Home>,
    /// How many temporaries arrays and spills take.
    pub stack: u32,
}

impl Code {
    pub fn new_variable(&mut self) -> Variable {
        self.homes.push(Home::Register);
        Variable(self.homes.len() as u32 - 1)
    }

    pub fn home(&self, slice: Slice) -> Home {
        self.homes[slice.variable.index()]
    }

    pub fn operations(&self) -> impl DoubleEndedIterator<Item = &Operation> {
        self.blocks.iter().flatten()
    }

    /// The blocks that may run after this one.
    pub fn successors(&self, block: usize) -> impl Iterator<Item = usize> + use<> {
        let (target, goes_on) = match self.blocks[block].last().map(|last| last.kind) {
            Some(Kind::Branch(condition, target)) => (Some(target), condition != Condition::Always),
            Some(Kind::Discard | Kind::Stop) => (None, false),
            _ => (None, true),
        };
        (goes_on && block + 1 < self.blocks.len())
            .then_some(block + 1)
            .into_iter()
            .chain(target)
    }

    /// The blocks of each loop.
    pub fn loops(&self) -> impl Iterator<Item = Range<usize>> {
        let closed_by = |last: usize| {
            self.successors(last)
                .find(|&first| first <= last)
                .map(|first| first..last + 1)
        };
        (0..self.blocks.len()).filter_map(closed_by)
    }
}
