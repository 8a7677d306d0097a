//! Moves what depends only on uniforms into a preamble, which one lane runs once for a whole draw.
//!
//! The preamble stores each such value that the main shader reads in a word of the const file. It
//! has no branches: arithmetic is harmless where the source would have skipped it.

use shadersim_glsl::ir::{Scalar, UnaryOp};
use smallvec::SmallVec;

use crate::middle::{self, Builder, Function, Node, Op, Src, Value};

/// The words that `stc` reaches without `a1.x`.
const MAX_WORDS: u32 = 256;

/// Takes the preamble out of `main`. Returns it and the number of words that it writes, unless
/// there is none.
pub fn hoist(main: &mut Function) -> Option<(Function, u32)> {
    let is_uniform = uniform_values(main);
    let hoisted = choose(main, &is_uniform);
    if hoisted.is_empty() {
        return None;
    }
    let mut copier = Copier {
        main,
        builder: Builder::default(),
        copies: vec![None; main.nodes.len()],
    };
    let mut words = 0;
    let mut firsts = Vec::new();
    let mut waiting = hoisted.iter().rev().peekable();
    for (value, node) in main
        .operations()
        .filter(|(value, _)| is_uniform[value.index()])
    {
        let copy = copier.copy(value);
        if waiting.next_if_eq(&&value).is_some() {
            firsts.push((value, words));
            for lane in 0..node.ty.lanes {
                copier
                    .builder
                    .effect(Op::StoreConst(words), &[copy.pick([lane])]);
                words += 1;
            }
        }
    }
    let mut preamble = copier.builder.function;
    middle::remove_dead_code(&mut preamble);
    for (value, first) in firsts {
        read_from_consts(main, value, first);
    }
    middle::remove_dead_code(main);
    *main = middle::simplify(main);
    Some((preamble, words))
}

fn uniform_values(function: &Function) -> Vec<bool> {
    let is_given =
        |node: &Node| matches!(node.op, Op::Constant(_) | Op::Uniform(_) | Op::Undefined);
    let mut is_uniform: Vec<bool> = function.nodes.iter().map(is_given).collect();
    for (id, block) in function.blocks.iter().enumerate() {
        for &value in &block.body {
            let node = function.node(value);
            // Past the first block, a branch may be what keeps an index in bounds.
            let is_safe_load = id == 0
                && matches!(
                    node.op,
                    Op::IndexedUniform { .. } | Op::LoadUniformBlock { .. }
                );
            is_uniform[value.index()] = (node.op.is_arithmetic() || is_safe_load)
                && node.args.iter().all(|arg| is_uniform[arg.value.index()]);
        }
    }
    is_uniform
}

/// The uniform values that the rest of the shader reads, last first, as far as there is room.
fn choose(function: &Function, is_uniform: &[bool]) -> Vec<Value> {
    let mut is_read = vec![false; function.nodes.len()];
    for arg in function.blocks.iter().flat_map(|block| block.exit.args()) {
        is_read[arg.value.index()] = true;
    }
    let mut hoisted = Vec::new();
    let mut words = 0;
    for (value, node) in function.operations().rev() {
        if is_uniform[value.index()] && !is_read[value.index()] {
            continue;
        }
        let is_free = matches!(
            node.op,
            Op::Compose | Op::Unary(UnaryOp::Negate | UnaryOp::Abs, Scalar::Float)
        );
        if is_uniform[value.index()] && !is_free && words + u32::from(node.ty.lanes) <= MAX_WORDS {
            words += u32::from(node.ty.lanes);
            hoisted.push(value);
        } else {
            for arg in &node.args {
                is_read[arg.value.index()] = true;
            }
        }
    }
    hoisted
}

/// Copies values into the preamble, at full precision.
struct Copier<'a> {
    main: &'a Function,
    builder: Builder,
    copies: Vec<Option<Src>>,
}

impl Copier<'_> {
    fn copy(&mut self, value: Value) -> Src {
        if let Some(copy) = self.copies[value.index()] {
            return copy;
        }
        let node = self.main.node(value);
        let args = node.args.iter().map(|arg| {
            let whole = self.copy(arg.value);
            self.builder.swizzle(whole, arg.swizzle())
        });
        let args: SmallVec<[Src; 4]> = args.collect();
        self.builder.medium = false;
        *self.copies[value.index()].insert(self.builder.build(node.op, node.ty, &args))
    }
}

fn read_from_consts(main: &mut Function, value: Value, first: u32) {
    let ty = main.node(value).ty;
    let word = |word| Node {
        op: Op::Const(word),
        args: SmallVec::new(),
        ty: ty.with_lanes(1),
        medium: false,
    };
    let args = (0..ty.lanes.into())
        .map(|lane: u32| main.push(word(first + lane)))
        .collect();
    main.nodes[value.index()] = Node {
        op: Op::Compose,
        args,
        ty,
        medium: false,
    };
}
