//! Spells out what ir3 has no instruction for. This runs on the middle's form, so its results are
//! folded, shared and hoisted like any other code.

use std::f32::consts::{PI, TAU};

use shadersim_glsl::ir::Scalar::{self, Float, Int, Uint};
use shadersim_glsl::ir::{BinaryOp, Builtin, Shader, Storage, Type, UnaryOp};
use shadersim_glsl::{Program, Stage};
use smallvec::SmallVec;

use super::consts::Slots;
use super::integer::{self, with};
use crate::middle::{self, Access, Builder, Function, Level, Node, Op, Port, SampleArgs, Src};

/// Buffers are addressed in words, and uniform buffers in rows: bytes shifted right by these.
pub const WORD_SHIFT: u32 = 2;
pub const ROW_SHIFT: u32 = 4;

pub fn expand(function: &Function, program: &Program, shader: &Shader, slots: &Slots) -> Function {
    let expander = Expander {
        program,
        shader,
        slots,
    };
    middle::rewrite(function, &mut |builder, node| expander.node(builder, node))
}

struct Expander<'a> {
    program: &'a Program,
    shader: &'a Shader,
    slots: &'a Slots,
}

impl Expander<'_> {
    fn node(&self, b: &mut Builder, node: &Node) -> Option<Src> {
        match node.op {
            Op::Unary(op, scalar) => unary(b, op, scalar, node.args[0]),
            Op::Binary(op, scalar @ (Int | Uint)) => {
                integer::binary(b, op, scalar, node.args[0], node.args[1])
            }
            Op::Input(port) => (self.shader.variable(port.variable).storage
                == Storage::Builtin(Builtin::NumWorkGroups))
            .then(|| b.build(Op::Uniform(self.slots.group_count), node.ty, &[])),
            Op::Output(port) if self.is_clamped(port) => {
                Some(clamped_output(b, port, node.args[0]))
            }
            Op::Sample(access) => Some(self.sample(b, access, node)),
            Op::LoadUniformBlock { block, offset } => {
                Some(self.load_uniform_block(b, block, offset, node))
            }
            Op::LoadBuffer { block, offset } => Some(by_word(
                b,
                Op::LoadBuffer { block, offset: 0 },
                offset,
                node,
            )),
            Op::StoreBuffer { block, offset } => Some(by_word(
                b,
                Op::StoreBuffer { block, offset: 0 },
                offset,
                node,
            )),
            Op::BufferAtomic { op, block, offset } => Some(by_word(
                b,
                Op::BufferAtomic {
                    op,
                    block,
                    offset: 0,
                },
                offset,
                node,
            )),
            _ => None,
        }
    }

    fn is_clamped(&self, port: Port) -> bool {
        let mut varyings = self.program.varyings.iter();
        self.shader.stage == Stage::Vertex
            && varyings.any(|varying| varying.clamped && varying.output == Some(port.variable))
    }

    /// Divides by the projector, and rounds the layer, which the sampler would truncate.
    fn sample(&self, b: &mut Builder, access: Access, node: &Node) -> Src {
        let mut args = SampleArgs::of(node);
        let mut coordinates = b.function.split(args.coordinate);
        b.medium = false;
        if access.projected {
            let inverse = b.reciprocal(args.projector);
            let compare = access.compared.then_some(&mut args.compare);
            for lane in coordinates.iter_mut().chain(compare) {
                *lane = b.multiply(*lane, inverse);
            }
            args.projector = b.undefined(Type::FLOAT);
        }
        let is_fetch = access.level == Level::Fetch;
        let has_layer = self.program.samplers[access.sampler as usize]
            .ty
            .target
            .is_array();
        if let Some(layer) = coordinates.last_mut().filter(|_| has_layer && !is_fetch) {
            *layer = b.scale(*layer, 1.0, 0.5);
        }
        args.coordinate = b.compose(if is_fetch { Int } else { Float }, &coordinates);
        b.medium = node.medium;
        b.build(
            Op::Sample(Access {
                projected: false,
                ..access
            }),
            node.ty,
            &args.list(),
        )
    }

    /// A known place becomes a slot. What is left loads from within one row.
    fn load_uniform_block(&self, b: &mut Builder, block: u32, offset: u32, node: &Node) -> Src {
        let index = node.args[0];
        let bytes = node.args[1];
        let scalar = node.ty.scalar;
        let load = |b: &mut Builder, rows: Src, offset: u32, ty: Type| {
            let rows = with(b, BinaryOp::Add, rows, offset >> ROW_SHIFT);
            let bytes = with(b, BinaryOp::ShiftLeft, rows, ROW_SHIFT);
            b.build(
                Op::LoadUniformBlock {
                    block,
                    offset: offset % 16,
                },
                ty,
                &[index, bytes],
            )
        };
        let known_block = b
            .function
            .splat_bits(index)
            .map(|index| block.wrapping_add(index) as usize);
        let known = known_block
            .zip(b.function.splat_bits(bytes))
            .and_then(|(block, bytes)| {
                let start = offset.wrapping_add(bytes);
                let end = start.checked_add(4 * u32::from(node.ty.lanes))?;
                (end <= self.program.blocks.get(block)?.size)
                    .then(|| 4 * self.slots.blocks[block] + start / 4)
            });
        let rows = integer::exact_quotient(b, bytes, ROW_SHIFT);
        if let Some(rows) =
            rows.filter(|_| known.is_none() && offset % 16 + 4 * u32::from(node.ty.lanes) <= 16)
        {
            return load(b, rows, offset, node.ty);
        }
        let lanes = (0..u32::from(node.ty.lanes)).map(|lane| {
            if let Some(word) = known.map(|first| first + lane) {
                return b
                    .build(Op::Uniform(word / 4), Type::new(scalar, 4), &[])
                    .pick([word as u8 % 4]);
            }
            let address = with(b, BinaryOp::Add, bytes, offset + 4 * lane);
            let rows = with(b, BinaryOp::ShiftRight, address, ROW_SHIFT);
            let row = load(b, rows, 0, Type::new(scalar, 4));
            let within = with(b, BinaryOp::And, address, 15);
            (1..4).fold(row.pick([0]), |chosen, lane| {
                let is_it = with(b, BinaryOp::Equal, within, 4 * u32::from(lane));
                b.select(scalar, is_it, row.pick([lane]), chosen)
            })
        });
        let lanes: SmallVec<[Src; 4]> = lanes.collect();
        b.compose(scalar, &lanes)
    }
}

fn unary(b: &mut Builder, op: UnaryOp, scalar: Scalar, a: Src) -> Option<Src> {
    match (op, scalar) {
        (UnaryOp::Fract, _) => Some(fract(b, a)),
        // The SFU is trusted only from -pi to pi.
        (UnaryOp::Sin | UnaryOp::Cos, _) => {
            b.medium = false;
            let turns = b.scale(a, TAU.recip(), 0.5);
            let within = fract(b, turns);
            let angle = b.scale(within, TAU, -PI);
            Some(b.unary(op, Float, angle))
        }
        (UnaryOp::Sign, Int) => {
            let above = b.binary_with(BinaryOp::Max, Int, a, u32::MAX);
            Some(b.binary_with(BinaryOp::Min, Int, above, 1))
        }
        _ => None,
    }
}

fn fract(b: &mut Builder, a: Src) -> Src {
    let whole = b.unary(UnaryOp::Floor, Float, a);
    b.subtract(a, whole)
}

fn clamped_output(b: &mut Builder, port: Port, value: Src) -> Src {
    let mut lanes = b.function.split(value);
    for lane in &mut lanes {
        if !b.function.is_undefined(*lane) {
            *lane = b.build(Op::Saturate, Type::FLOAT, &[*lane]);
        }
    }
    let value = b.compose(Float, &lanes);
    b.build(Op::Output(port), Type::BOOL, &[value])
}

/// Gives a buffer access its whole address as a number of words, shifted to bytes by a last step
/// that selection drops.
fn by_word(b: &mut Builder, op: Op, offset: u32, node: &Node) -> Src {
    let mut args = node.args.clone();
    let words = integer::exact_quotient(b, args[1], WORD_SHIFT)
        .unwrap_or_else(|| with(b, BinaryOp::ShiftRight, args[1], 2));
    let words = with(b, BinaryOp::Add, words, offset >> WORD_SHIFT);
    args[1] = with(b, BinaryOp::ShiftLeft, words, WORD_SHIFT);
    b.build(op, node.ty, &args)
}
