//! The operations of the SSA form. Operands are listed in brackets.

use shadersim_glsl::ir::{AtomicOp, BinaryOp, Bits, Scalar, UnaryOp, VariableId};

use super::{Node, Src};

/// One element of an input or output variable of the typed IR, built-in or not.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[allow(missing_docs)]
pub struct Port {
    pub variable: VariableId,
    pub element: u32,
}

/// How a texture access picks its level: [`shadersim_glsl::ir::Lod`] without its operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum Level {
    Implicit,
    Bias,
    Explicit,
    Gradient,
    Fetch,
    Gather(u8),
}

/// What is fixed about a texture access. [`SampleArgs`] names its operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub struct Access {
    /// Into the program's samplers.
    pub sampler: u32,
    pub level: Level,
    pub projected: bool,
    pub compared: bool,
    pub offset: bool,
}

/// The operands of an [`Op::Sample`]. One that its [`Access`] does not call for is undefined.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub struct SampleArgs {
    /// Added to [`Access::sampler`].
    pub index: Src,
    pub coordinate: Src,
    pub projector: Src,
    pub compare: Src,
    pub offset: Src,
    /// The bias, the level, or the gradient in x.
    pub level: Src,
    pub gradient_y: Src,
}

impl SampleArgs {
    /// The operands of `node`, which is a sample.
    pub fn of(node: &Node) -> Self {
        let [
            index,
            coordinate,
            projector,
            compare,
            offset,
            level,
            gradient_y,
        ] = std::array::from_fn(|i| node.args[i]);
        Self {
            index,
            coordinate,
            projector,
            compare,
            offset,
            level,
            gradient_y,
        }
    }

    /// The inverse of [`SampleArgs::of`].
    pub fn list(self) -> [Src; 7] {
        [
            self.index,
            self.coordinate,
            self.projector,
            self.compare,
            self.offset,
            self.level,
            self.gradient_y,
        ]
    }
}

/// What a node does.
///
/// An operand called `index` is a scalar `int` that is added to the block, sampler or image that
/// the operation names. It is mostly a constant.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum Op {
    Constant(Bits),
    /// A variable that nothing has written.
    Undefined,
    /// A slot of the program's uniforms.
    Uniform(u32),
    Input(Port),
    /// A parameter of a block.
    Parameter,

    /// `[value]`. None is left after `simplify`.
    Copy,
    /// `[a scalar for each lane]`, none of which is itself composed.
    Compose,
    /// `[a]`, read as this type. Never `Asin`, `Acos`, `IsNan`, `IsInf`, `Round` or `Bitcast`, nor
    /// a conversion to `bool` or between `int` and `uint`.
    Unary(UnaryOp, Scalar),
    /// `[a, b]`, read as this type. Never `Pow` or `Atan2`, nor `Subtract`, `Divide` or `Modulo` of
    /// floats. A constant operand of a commutative operation comes second.
    Binary(BinaryOp, Scalar),
    /// `[a]`
    Reciprocal,
    /// `[a]`, clamped to 0..1.
    Saturate,
    /// `[condition, accept, reject]`, lane by lane.
    Select,

    /// `[element]`: slot `first + element` of the uniforms.
    IndexedUniform {
        first: u32,
        length: u32,
    },
    /// `[index, bytes]`: the words at `offset + bytes` of a uniform block.
    LoadUniformBlock {
        block: u32,
        offset: u32,
    },
    /// See [`SampleArgs`].
    Sample(Access),
    /// `[index, level]`
    TextureSize(u32),
    /// `[index]`
    TextureLevels(u32),
    /// `[index]`
    ImageSize(u32),
    /// `[index]`
    BufferSize(u32),

    /// `[element]` of one of [`super::Function::arrays`].
    LoadArray(u32),
    /// `[element, value]`: writes the lanes of `mask`.
    StoreArray {
        array: u32,
        mask: u8,
    },
    /// `[element, operand, compare]`
    ArrayAtomic {
        op: AtomicOp,
        array: u32,
        lane: u8,
    },
    /// `[index, bytes]`
    LoadBuffer {
        block: u32,
        offset: u32,
    },
    /// `[index, bytes, value]`
    StoreBuffer {
        block: u32,
        offset: u32,
    },
    /// `[index, bytes, operand, compare]`
    BufferAtomic {
        op: AtomicOp,
        block: u32,
        offset: u32,
    },
    /// `[index, coordinate]`
    LoadImage(u32),
    /// `[index, coordinate, texel]`
    StoreImage(u32),
    /// `[index, coordinate, operand, compare]`
    ImageAtomic {
        op: AtomicOp,
        image: u32,
    },
    Barrier,
    MemoryBarrier,
    /// `[condition]`. What a discarded invocation goes on to compute has no effect, and may never
    /// end.
    Discard,
    /// `[value]`. Outputs stand last in the block that returns, each once.
    Output(Port),

    /// A word of ir3's const file. Only that back end makes this and the next.
    Const(u32),
    /// `[value]`
    StoreConst(u32),
}

impl Op {
    /// Whether it is in no block, and the same wherever it is read.
    pub fn floats(self) -> bool {
        matches!(
            self,
            Self::Constant(_)
                | Self::Undefined
                | Self::Uniform(_)
                | Self::Input(_)
                | Self::Const(_)
        )
    }

    /// Whether each lane of the result depends only on that lane of the operands.
    pub fn is_lanewise(self) -> bool {
        match self {
            Self::Binary(op, _) => op != BinaryOp::Dot,
            _ => matches!(
                self,
                Self::Copy | Self::Unary(..) | Self::Reciprocal | Self::Saturate | Self::Select
            ),
        }
    }

    /// Whether it reads other lanes of a quad.
    pub fn is_derivative(self) -> bool {
        matches!(
            self,
            Self::Unary(UnaryOp::DerivativeX | UnaryOp::DerivativeY, _)
        )
    }

    /// Whether it only computes, from its own invocation's operands, so that it may run anywhere.
    pub fn is_arithmetic(self) -> bool {
        (self.is_lanewise() || matches!(self, Self::Compose | Self::Binary(..)))
            && !self.is_derivative()
    }

    /// Whether it must run even if nothing reads its result.
    pub fn has_effect(self) -> bool {
        use Op::*;
        matches!(
            self,
            StoreArray { .. }
                | ArrayAtomic { .. }
                | StoreBuffer { .. }
                | BufferAtomic { .. }
                | StoreImage(_)
                | ImageAtomic { .. }
                | Barrier
                | MemoryBarrier
                | Discard
                | Output(_)
                | StoreConst(_)
        )
    }

    /// Whether equal operands give equal results, and nothing else happens.
    pub fn is_pure(self) -> bool {
        !self.has_effect()
            && !matches!(
                self,
                Self::Parameter | Self::LoadArray(_) | Self::LoadBuffer { .. } | Self::LoadImage(_)
            )
    }
}
