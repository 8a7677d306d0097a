//! Makes a [`Function`], folding each operation and reusing an equal one that dominates it.

use rustc_hash::FxHashMap;
use shadersim_glsl::ir::{BinaryOp, Bits, Scalar, Type, UnaryOp};

use super::dominance::Dominance;
use super::{Block, BlockId, Exit, Function, Node, Op, Src, Value};

/// A function under construction.
#[derive(Debug)]
pub struct Builder {
    /// What has been built so far.
    pub function: Function,
    /// The [`Node::medium`] of what is built next.
    pub medium: bool,
    current: BlockId,
    dominance: Dominance,
    /// The latest value of each pure node, and its block.
    numbering: FxHashMap<Node, (Value, BlockId)>,
    /// The outcome of a branch's condition, in the block given and in those that it dominates.
    outcomes: FxHashMap<Src, (bool, BlockId)>,
}

/// A state that [`Builder::roll_back`] can return to.
pub(super) struct Checkpoint {
    nodes: usize,
    blocks: usize,
    current: BlockId,
    body: usize,
}

impl Default for Builder {
    fn default() -> Self {
        let mut builder = Self {
            function: Function::default(),
            medium: false,
            current: 0,
            dominance: Dominance::default(),
            numbering: FxHashMap::default(),
            outcomes: FxHashMap::default(),
        };
        builder.open([]);
        builder
    }
}

/// Operations.
impl Builder {
    /// One that is expected to make about so many nodes.
    pub(super) fn with_room_for(nodes: usize) -> Self {
        let mut builder = Self::default();
        builder.function.nodes.reserve(nodes);
        builder.numbering.reserve(nodes);
        builder
    }

    /// The result of `op`, which is a new node only if nothing simpler or earlier will do.
    pub fn build(&mut self, op: Op, ty: Type, args: &[Src]) -> Src {
        let mut node = Node {
            op,
            args: args.into(),
            ty,
            medium: self.medium && !op.floats() && op != Op::Compose,
        };
        if let Some(simpler) = self.fold(&mut node) {
            return simpler;
        }
        let block = if op.floats() { 0 } else { self.current };
        if op.is_pure() {
            let fresh = (Value(self.function.nodes.len() as u32), block);
            let known = self.numbering.entry(node.clone()).or_insert(fresh);
            if *known != fresh && self.dominance.covers(known.1) {
                return Src::new(known.0, 0..ty.lanes);
            }
            *known = fresh;
        }
        let result = self.function.push(node);
        if !op.floats() {
            self.function.blocks[block].body.push(result.value);
        }
        result
    }

    /// An operation with no result.
    pub fn effect(&mut self, op: Op, args: &[Src]) {
        self.build(op, Type::BOOL, args);
    }

    /// A constant. Lanes beyond the type's are ignored.
    pub fn constant(&mut self, ty: Type, mut bits: Bits) -> Src {
        bits[ty.lanes.into()..].fill(0);
        self.build(Op::Constant(bits), ty, &[])
    }

    /// A constant with `bits` in as many lanes as `like` has.
    pub fn splat(&mut self, scalar: Scalar, bits: u32, like: Src) -> Src {
        self.constant(Type::new(scalar, like.lanes()), [bits; 4])
    }

    /// A float constant with as many lanes as `like`.
    pub fn float(&mut self, value: f32, like: Src) -> Src {
        self.splat(Scalar::Float, value.to_bits(), like)
    }

    /// A scalar `int`.
    pub fn int(&mut self, bits: u32) -> Src {
        self.constant(Type::INT, [bits; 4])
    }

    /// A value that nothing has written.
    pub fn undefined(&mut self, ty: Type) -> Src {
        self.build(Op::Undefined, ty, &[])
    }

    /// An operation whose result has the type of its operand.
    pub fn unary(&mut self, op: UnaryOp, scalar: Scalar, a: Src) -> Src {
        self.build(Op::Unary(op, scalar), Type::new(scalar, a.lanes()), &[a])
    }

    /// A conversion, as a constructor does it.
    pub fn convert(&mut self, from: Scalar, to: Scalar, a: Src) -> Src {
        match (from, to) {
            _ if from == to => a,
            (Scalar::Int | Scalar::Uint, Scalar::Int | Scalar::Uint) => a,
            (_, Scalar::Bool) => self.binary_with(BinaryOp::NotEqual, from, a, 0),
            _ => self.build(
                Op::Unary(UnaryOp::Convert, from),
                Type::new(to, a.lanes()),
                &[a],
            ),
        }
    }

    /// An operation on two operands of type `scalar`.
    pub fn binary(&mut self, op: BinaryOp, scalar: Scalar, a: Src, b: Src) -> Src {
        let result = if op.is_comparison() {
            Scalar::Bool
        } else {
            scalar
        };
        let lanes = if op == BinaryOp::Dot { 1 } else { a.lanes() };
        self.build(Op::Binary(op, scalar), Type::new(result, lanes), &[a, b])
    }

    /// An operation whose second operand is a constant.
    pub fn binary_with(&mut self, op: BinaryOp, scalar: Scalar, a: Src, bits: u32) -> Src {
        let b = self.splat(scalar, bits, a);
        self.binary(op, scalar, a, b)
    }

    /// `a + b` on floats.
    pub fn add(&mut self, a: Src, b: Src) -> Src {
        self.binary(BinaryOp::Add, Scalar::Float, a, b)
    }

    /// `a - b` on floats.
    pub fn subtract(&mut self, a: Src, b: Src) -> Src {
        let negated = self.unary(UnaryOp::Negate, Scalar::Float, b);
        self.add(a, negated)
    }

    /// `a * b` on floats.
    pub fn multiply(&mut self, a: Src, b: Src) -> Src {
        self.binary(BinaryOp::Multiply, Scalar::Float, a, b)
    }

    /// `a * factor + term` on floats.
    pub fn scale(&mut self, a: Src, factor: f32, term: f32) -> Src {
        let product = self.binary_with(BinaryOp::Multiply, Scalar::Float, a, factor.to_bits());
        self.binary_with(BinaryOp::Add, Scalar::Float, product, term.to_bits())
    }

    /// `1 / a` on floats.
    pub fn reciprocal(&mut self, a: Src) -> Src {
        self.build(Op::Reciprocal, Type::new(Scalar::Float, a.lanes()), &[a])
    }

    /// `condition ? accept : reject`. A scalar condition holds for all lanes.
    pub fn select(&mut self, scalar: Scalar, condition: Src, accept: Src, reject: Src) -> Src {
        let lanes = accept.lanes();
        let condition = if condition.lanes() == lanes {
            condition
        } else {
            condition.splat(lanes)
        };
        self.build(
            Op::Select,
            Type::new(scalar, lanes),
            &[condition, accept, reject],
        )
    }

    /// A vector of these scalars.
    pub fn compose(&mut self, scalar: Scalar, lanes: &[Src]) -> Src {
        self.build(Op::Compose, Type::new(scalar, lanes.len() as u8), lanes)
    }

    /// These lanes of `src`, read from where they are made.
    pub fn swizzle(&mut self, src: Src, lanes: impl IntoIterator<Item = u8>) -> Src {
        let picked = src.pick(lanes);
        let node = self.function.node(src.value);
        match node.op {
            Op::Compose | Op::Constant(_) | Op::Undefined
                if picked != self.function.whole(src.value) =>
            {
                let scalar = node.ty.scalar;
                let lanes = self.function.split(picked);
                self.compose(scalar, &lanes)
            }
            _ => picked,
        }
    }
}

/// Control flow.
impl Builder {
    /// The block that operations go to.
    pub(super) fn current(&self) -> BlockId {
        self.current
    }

    /// Starts the next block, which these earlier blocks lead to.
    pub(super) fn open(&mut self, predecessors: impl IntoIterator<Item = BlockId>) -> BlockId {
        self.function.blocks.push(Block::default());
        self.current = self.dominance.add(predecessors);
        self.current
    }

    /// Starts the block that `head` branches to when `condition` is `outcome`.
    pub(super) fn open_arm(&mut self, head: BlockId, condition: Src, outcome: bool) -> BlockId {
        let arm = self.open([head]);
        self.outcomes.insert(condition, (outcome, arm));
        arm
    }

    /// Goes back to adding operations to an earlier block.
    pub(super) fn resume(&mut self, block: BlockId) {
        self.current = block;
        self.dominance.enter(block);
    }

    /// Says how a block ends.
    pub(super) fn close(&mut self, block: BlockId, exit: Exit) {
        self.function.blocks[block].exit = exit;
    }

    /// Adds a parameter to the current block.
    pub(super) fn parameter(&mut self, ty: Type, medium: bool) -> Src {
        let parameter = self.function.push(Node {
            op: Op::Parameter,
            args: Default::default(),
            ty,
            medium,
        });
        self.function.blocks[self.current]
            .parameters
            .push(parameter.value);
        parameter
    }

    /// The value of a scalar `bool`, if it is constant or a branch that leads here has tested it.
    pub(super) fn outcome(&self, condition: Src) -> Option<bool> {
        if let Some(bits) = self.function.splat_bits(condition) {
            return Some(bits != 0);
        }
        self.outcomes
            .get(&condition)
            .filter(|&&(_, arm)| self.dominance.covers(arm))
            .map(|&(outcome, _)| outcome)
    }

    pub(super) fn checkpoint(&self) -> Checkpoint {
        let Function { nodes, blocks, .. } = &self.function;
        let body = blocks[self.current].body.len();
        Checkpoint {
            nodes: nodes.len(),
            blocks: blocks.len(),
            current: self.current,
            body,
        }
    }

    /// How many nodes and blocks have been made since `checkpoint`.
    pub(super) fn growth(&self, checkpoint: &Checkpoint) -> usize {
        self.function.nodes.len() - checkpoint.nodes + self.function.blocks.len()
            - checkpoint.blocks
    }

    /// Undoes all that was built since `checkpoint`.
    pub(super) fn roll_back(&mut self, checkpoint: &Checkpoint) {
        for node in self.function.nodes.drain(checkpoint.nodes..) {
            self.numbering.remove(&node);
        }
        self.outcomes
            .retain(|_, &mut (_, arm)| arm < checkpoint.blocks);
        self.function.blocks.truncate(checkpoint.blocks);
        self.function.blocks[checkpoint.current]
            .body
            .truncate(checkpoint.body);
        self.dominance.truncate(checkpoint.blocks);
        self.resume(checkpoint.current);
    }
}
