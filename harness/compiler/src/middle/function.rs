//! The SSA form.
//!
//! - A value is a vector of one to four lanes, and every use names its lanes through a swizzle.
//! - Constants, uniforms and inputs *float*: they are in no block, and a back end makes them where
//!   it needs them.
//! - Blocks take parameters in place of phis. Only a jump passes arguments; the two targets of a
//!   branch have no other predecessor, so no edge is critical.
//! - Blocks stand in the order in which to lay them out. Every edge goes forward, except the one
//!   jump that closes a loop. A machine that runs the lanes with the lowest address first thus
//!   reconverges where the source does.
//! - Values are bits: an operation says how it reads them, and casts that keep the bits leave no
//!   trace.

use shadersim_glsl::ir::{Bits, Scalar, Type, UnaryOp};
use smallvec::SmallVec;

use super::Op;

/// Names a value: an index into [`Function::nodes`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Value(pub u32);

impl Value {
    /// Its place in tables by value.
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// An index into [`Function::blocks`].
pub type BlockId = usize;

/// Some lanes of a value, in any order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Src {
    /// The value.
    pub value: Value,
    /// Two bits for each lane; zero beyond the last.
    order: u8,
    lanes: u8,
}

impl Src {
    /// Up to four lanes of `value`.
    pub fn new(value: Value, lanes: impl IntoIterator<Item = u8>) -> Self {
        lanes.into_iter().fold(
            Self {
                value,
                order: 0,
                lanes: 0,
            },
            |src, lane| Self {
                order: src.order | lane << (2 * src.lanes),
                lanes: src.lanes + 1,
                ..src
            },
        )
    }

    /// The vector of some scalars, if they all come from one value.
    pub fn gathered(scalars: &[Self]) -> Option<Self> {
        let value = scalars.first()?.value;
        scalars
            .iter()
            .all(|it| it.value == value)
            .then(|| Self::new(value, scalars.iter().map(|it| it.lane(0))))
    }

    /// How many lanes it has.
    pub fn lanes(self) -> u8 {
        self.lanes
    }

    /// The lane of the value that is its lane `lane`.
    pub fn lane(self, lane: u8) -> u8 {
        self.order >> (2 * lane) & 3
    }

    /// The lanes of the value, in order.
    pub fn swizzle(self) -> impl Iterator<Item = u8> + Clone {
        (0..self.lanes).map(move |lane| self.lane(lane))
    }

    /// These lanes of this source.
    #[must_use]
    pub fn pick(self, lanes: impl IntoIterator<Item = u8>) -> Self {
        Self::new(self.value, lanes.into_iter().map(|lane| self.lane(lane)))
    }

    /// Its first lane, `lanes` times over.
    #[must_use]
    pub fn splat(self, lanes: u8) -> Self {
        self.pick((0..lanes).map(|_| 0))
    }
}

/// How a value is made.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Node {
    /// The operation.
    pub op: Op,
    /// Its operands.
    pub args: SmallVec<[Src; 3]>,
    /// The type of the result; a scalar `bool` if there is none.
    pub ty: Type,
    /// Whether 16 bits will do, for floats among the operands and the result.
    pub medium: bool,
}

/// How a block ends.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Exit {
    /// The end of the shader. At most one block has it: none if the shader cannot leave a loop.
    #[default]
    Return,
    /// Gives each parameter of `target` its argument, all at once.
    Jump { target: BlockId, args: Vec<Src> },
    /// `condition` is a scalar `bool`.
    Branch {
        condition: Src,
        accept: BlockId,
        reject: BlockId,
    },
}

impl Exit {
    /// The blocks that may come next.
    pub fn successors(&self) -> impl Iterator<Item = BlockId> + use<> {
        let targets = match *self {
            Self::Return => [None, None],
            Self::Jump { target, .. } => [Some(target), None],
            Self::Branch { accept, reject, .. } => [Some(accept), Some(reject)],
        };
        targets.into_iter().flatten()
    }

    /// What it reads.
    pub fn args(&self) -> &[Src] {
        match self {
            Self::Return => &[],
            Self::Jump { args, .. } => args,
            Self::Branch { condition, .. } => std::slice::from_ref(condition),
        }
    }
}

/// Code that runs from top to bottom.
#[derive(Clone, Debug, Default)]
pub struct Block {
    /// The values that its predecessors pass.
    pub parameters: Vec<Value>,
    /// Its operations, in order.
    pub body: Vec<Value>,
    /// Where it goes.
    pub exit: Exit,
}

/// A variable that lives in memory.
#[derive(Clone, Copy, Debug)]
pub struct Array {
    /// The type of each element.
    pub ty: Type,
    /// The number of elements.
    pub length: u32,
    /// Whether the work group shares it. Otherwise each invocation has its own.
    pub shared: bool,
}

/// One shader.
#[derive(Clone, Debug, Default)]
pub struct Function {
    /// By [`Value`]. One that neither floats nor stands in a block is dead.
    pub nodes: Vec<Node>,
    /// The first is the entry.
    pub blocks: Vec<Block>,
    /// What [`Op::LoadArray`] and [`Op::StoreArray`] name.
    pub arrays: Vec<Array>,
    /// Constant arrays with an unknown index. They are uniform slots that follow the program's own.
    pub tables: Vec<Bits>,
}

impl Function {
    /// The condition that this one denies, and true; or else this one, and false.
    pub fn without_not(&self, condition: Src) -> (Src, bool) {
        match self.definition(condition) {
            Some((Op::Unary(UnaryOp::Not, Scalar::Bool), args)) => (args[0], true),
            _ => (condition, false),
        }
    }

    /// How a value is made.
    pub fn node(&self, value: Value) -> &Node {
        &self.nodes[value.index()]
    }

    /// All the lanes of a value.
    pub fn whole(&self, value: Value) -> Src {
        Src::new(value, 0..self.node(value).ty.lanes)
    }

    /// Adds a node that is in no block yet.
    pub fn push(&mut self, node: Node) -> Src {
        let src = Src::new(Value(self.nodes.len() as u32), 0..node.ty.lanes);
        self.nodes.push(node);
        src
    }

    /// One lane of `src`, traced through any [`Op::Compose`] to where it is made.
    pub fn lane(&self, src: Src, lane: u8) -> Src {
        let node = self.node(src.value);
        if node.op == Op::Compose {
            node.args[usize::from(src.lane(lane))]
        } else {
            src.pick([lane])
        }
    }

    /// Each lane of `src`, as [`Function::lane`] gives it.
    pub fn split(&self, src: Src) -> SmallVec<[Src; 4]> {
        (0..src.lanes()).map(|lane| self.lane(src, lane)).collect()
    }

    /// What the lanes of `src` hold.
    pub fn scalar(&self, src: Src) -> Scalar {
        self.node(src.value).ty.scalar
    }

    /// The lanes of `src`, if it is a constant.
    pub fn constant(&self, src: Src) -> Option<Bits> {
        let Op::Constant(bits) = self.node(src.value).op else {
            return None;
        };
        let mut picked = [0; 4];
        for (to, from) in picked.iter_mut().zip(src.swizzle()) {
            *to = bits[usize::from(from)];
        }
        Some(picked)
    }

    /// The bits of each lane of `src`, if it is a constant and they are all alike.
    pub fn splat_bits(&self, src: Src) -> Option<u32> {
        let bits = self.constant(src)?;
        bits[..src.lanes().into()]
            .iter()
            .all(|&lane| lane == bits[0])
            .then_some(bits[0])
    }

    /// Whether nothing has written `src`.
    pub fn is_undefined(&self, src: Src) -> bool {
        self.node(src.value).op == Op::Undefined
    }

    /// The operation and operands that give exactly the lanes of `src`, if it is made lane by lane.
    pub fn definition(&self, src: Src) -> Option<(Op, SmallVec<[Src; 3]>)> {
        let node = self.node(src.value);
        node.op.is_lanewise().then(|| {
            (
                node.op,
                node.args
                    .iter()
                    .map(|arg| arg.pick(src.swizzle()))
                    .collect(),
            )
        })
    }

    /// The operations of all blocks, in order.
    pub fn operations(&self) -> impl DoubleEndedIterator<Item = (Value, &Node)> {
        self.blocks
            .iter()
            .flat_map(|block| &block.body)
            .map(|&value| (value, self.node(value)))
    }

    /// The predecessors of each block, in order.
    pub fn predecessors(&self) -> Vec<SmallVec<[BlockId; 2]>> {
        let mut predecessors = vec![SmallVec::new(); self.blocks.len()];
        for (id, block) in self.blocks.iter().enumerate() {
            for successor in block.exit.successors() {
                predecessors[successor].push(id);
            }
        }
        predecessors
    }

    /// How many operands and exits name each value.
    pub fn use_counts(&self) -> Vec<u32> {
        let mut counts = vec![0; self.nodes.len()];
        let exits = self.blocks.iter().flat_map(|block| block.exit.args());
        for src in self
            .operations()
            .flat_map(|(_, node)| &node.args)
            .chain(exits)
        {
            counts[src.value.index()] += 1;
        }
        counts
    }

    /// For each block, the last block of the innermost loop around it, or of the function.
    pub(super) fn loop_ends(&self) -> Vec<BlockId> {
        let mut ends = vec![self.blocks.len() - 1; self.blocks.len()];
        for (id, block) in self.blocks.iter().enumerate().rev() {
            if let Some(header) = block.exit.successors().find(|&successor| successor <= id) {
                ends[header..=id].fill(id);
            }
        }
        ends
    }

    /// The number of blocks, parameters and operations.
    pub(super) fn size(&self) -> usize {
        self.blocks
            .iter()
            .map(|block| 1 + block.parameters.len() + block.body.len())
            .sum()
    }
}
