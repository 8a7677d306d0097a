//! If-conversion: a short `if` runs both sides and selects between their results.
//!
//! Blocks are visited from the last to the first, so an inner `if` is one block by the time the
//! outer one is judged.

use shadersim_glsl::ir::{BinaryOp, Scalar, Type, UnaryOp};

use super::{Block, BlockId, Exit, Function, Node, Op, Src};

/// The type of a value, and whether it has medium precision.
struct Shape {
    ty: Type,
    medium: bool,
}

/// What a reciprocal, a root, an exponential or a sine counts as.
const TRANSCENDENTAL_COST: u32 = 3;
/// What a division of integers counts as.
const DIVISION_COST: u32 = 20;

/// Flattens each `if` that takes at most `limit` operations. Returns whether there was one.
pub(super) fn flatten(function: &mut Function, limit: u32) -> bool {
    let loop_ends = function.loop_ends();
    let mut entries: Vec<usize> = function
        .predecessors()
        .iter()
        .map(|predecessors| predecessors.len())
        .collect();
    let mut changed = false;
    for head in (0..function.blocks.len()).rev() {
        let Exit::Branch {
            condition,
            accept,
            reject,
        } = function.blocks[head].exit
        else {
            continue;
        };
        let Some(join) = short_diamond(function, accept, reject, limit) else {
            continue;
        };
        merge_arms(function, head, condition, [accept, reject], join);
        entries[accept] = 0;
        entries[reject] = 0;
        entries[join] -= 1;
        if entries[join] == 1 && join <= loop_ends[head] {
            absorb(function, head, join);
            entries[join] = 0;
        }
        changed = true;
    }
    if changed {
        remove_unreached(function, &entries);
    }
    changed
}

/// The block that both arms jump to, if they do, and are cheap and safe to run for nothing.
fn short_diamond(
    function: &Function,
    accept: BlockId,
    reject: BlockId,
    limit: u32,
) -> Option<BlockId> {
    let arms = [accept, reject].map(|arm| &function.blocks[arm]);
    let [
        Exit::Jump { target, args },
        Exit::Jump {
            target: other,
            args: others,
        },
    ] = arms.map(|arm| &arm.exit)
    else {
        return None;
    };
    if target != other {
        return None;
    }
    let mut total = args.iter().zip(others).filter(|(a, b)| a != b).count() as u32;
    for &value in arms.iter().flat_map(|arm| &arm.body) {
        total = Some(total + speculation_cost(function, function.node(value))?)
            .filter(|&total| total <= limit)?;
    }
    (total <= limit).then_some(*target)
}

fn speculation_cost(function: &Function, node: &Node) -> Option<u32> {
    use UnaryOp::*;
    match node.op {
        Op::Copy | Op::Compose | Op::Saturate | Op::Unary(Negate | Abs, _) => Some(0),
        Op::Reciprocal | Op::Unary(Sqrt | InverseSqrt | Exp2 | Log2 | Sin | Cos, _) => {
            Some(TRANSCENDENTAL_COST)
        }
        Op::Binary(BinaryOp::Divide | BinaryOp::Modulo, _) => Some(DIVISION_COST),
        Op::Discard => Some(1),
        // With an unknown address, the `if` may be what keeps the load in bounds.
        Op::LoadUniformBlock { .. } => node
            .args
            .iter()
            .all(|&arg| function.constant(arg).is_some())
            .then_some(0),
        op => op.is_arithmetic().then_some(1),
    }
}

fn append(function: &mut Function, block: BlockId, op: Op, like: Shape, args: &[Src]) -> Src {
    let src = function.push(Node {
        op,
        args: args.into(),
        ty: like.ty,
        medium: like.medium,
    });
    function.blocks[block].body.push(src.value);
    src
}

/// Moves both arms into `head`, which then jumps to `join`.
fn merge_arms(
    function: &mut Function,
    head: BlockId,
    condition: Src,
    arms: [BlockId; 2],
    join: BlockId,
) {
    const TRUTH: Shape = Shape {
        ty: Type::BOOL,
        medium: false,
    };
    let [accept, reject] = arms.map(|arm| std::mem::take(&mut function.blocks[arm]));
    for (arm, outcome) in [(&accept, true), (&reject, false)] {
        for &value in &arm.body {
            if function.node(value).op == Op::Discard {
                let not = Op::Unary(UnaryOp::Not, Scalar::Bool);
                let taken = if outcome {
                    condition
                } else {
                    append(function, head, not, TRUTH, &[condition])
                };
                let both = [taken, function.node(value).args[0]];
                let and = Op::Binary(BinaryOp::And, Scalar::Bool);
                function.nodes[value.index()].args[0] = append(function, head, and, TRUTH, &both);
            }
            function.blocks[head].body.push(value);
        }
    }
    let mut args = Vec::new();
    for (position, (&a, &b)) in accept
        .exit
        .args()
        .iter()
        .zip(reject.exit.args())
        .enumerate()
    {
        let Node { ty, medium, .. } = *function.node(function.blocks[join].parameters[position]);
        let operands = [condition.splat(ty.lanes), a, b];
        args.push(if a == b {
            a
        } else {
            append(function, head, Op::Select, Shape { ty, medium }, &operands)
        });
    }
    function.blocks[head].exit = Exit::Jump { target: join, args };
}

/// Appends `join` to `head`, its only predecessor.
fn absorb(function: &mut Function, head: BlockId, join: BlockId) {
    let Block {
        parameters,
        body,
        exit,
    } = std::mem::take(&mut function.blocks[join]);
    let jump = std::mem::replace(&mut function.blocks[head].exit, exit);
    for (parameter, &arg) in parameters.iter().zip(jump.args()) {
        let node = &mut function.nodes[parameter.index()];
        node.op = Op::Copy;
        node.args.push(arg);
    }
    function.blocks[head]
        .body
        .extend(parameters.into_iter().chain(body));
}

fn remove_unreached(function: &mut Function, entries: &[usize]) {
    let mut renumbered = Vec::with_capacity(entries.len());
    for (id, block) in std::mem::take(&mut function.blocks).into_iter().enumerate() {
        renumbered.push(function.blocks.len());
        if id == 0 || entries[id] > 0 {
            function.blocks.push(block);
        }
    }
    for block in &mut function.blocks {
        match &mut block.exit {
            Exit::Return => {}
            Exit::Jump { target, .. } => *target = renumbered[*target],
            Exit::Branch { accept, reject, .. } => {
                *accept = renumbered[*accept];
                *reject = renumbered[*reject];
            }
        }
    }
}
