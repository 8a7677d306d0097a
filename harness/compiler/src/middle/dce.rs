//! Dead code: whatever no effect and no branch depends on, lane by lane.

use shadersim_glsl::ir::Type;

use super::{Exit, Function, Node, Op, Src, Value};

const ALL_LANES: u8 = 0xf;

/// For each value, a bit for each lane that is needed. An effect has at least one.
pub fn live_lanes(function: &Function) -> Vec<u8> {
    let predecessors = function.predecessors();
    let mut places = vec![(0, 0); function.nodes.len()];
    let mut marker = Marker {
        live: vec![0; function.nodes.len()],
        grown: Vec::new(),
    };
    for (id, block) in function.blocks.iter().enumerate() {
        for (position, parameter) in block.parameters.iter().enumerate() {
            places[parameter.index()] = (id, position);
        }
        for &value in block
            .body
            .iter()
            .filter(|&&value| function.node(value).op.has_effect())
        {
            marker.mark(function.whole(value), ALL_LANES);
        }
        if let Exit::Branch { condition, .. } = block.exit {
            marker.mark(condition, ALL_LANES);
        }
    }
    while let Some(value) = marker.grown.pop() {
        let node = function.node(value);
        let lanes = marker.live[value.index()];
        if node.op == Op::Parameter {
            let (block, position) = places[value.index()];
            for &predecessor in &predecessors[block] {
                marker.mark(function.blocks[predecessor].exit.args()[position], lanes);
            }
        }
        for (position, &arg) in node.args.iter().enumerate() {
            marker.mark(arg, needed(node, position, lanes));
        }
    }
    marker.live
}

/// The lanes of an operand that the `lanes` of the result depend on.
fn needed(node: &Node, operand: usize, lanes: u8) -> u8 {
    match node.op {
        Op::Compose => lanes >> operand & 1,
        Op::StoreArray { mask, .. } if operand == 1 => mask,
        op if op.is_lanewise() => lanes,
        _ => ALL_LANES,
    }
}

struct Marker {
    live: Vec<u8>,
    /// The values whose operands have yet to learn of their new lanes.
    grown: Vec<Value>,
}

impl Marker {
    fn mark(&mut self, src: Src, lanes: u8) {
        let wanted = (0..src.lanes()).fold(0, |wanted, lane| {
            wanted | (lanes >> lane & 1) << src.lane(lane)
        });
        let live = &mut self.live[src.value.index()];
        if wanted & !*live != 0 {
            *live |= wanted;
            self.grown.push(src.value);
        }
    }
}

/// Removes the operations and parameters of which no lane is needed.
pub fn remove_dead_code(function: &mut Function) {
    let live = live_lanes(function);
    let is_live = |value: &Value| live[value.index()] != 0;
    for id in 0..function.blocks.len() {
        let mut block = std::mem::take(&mut function.blocks[id].body);
        block.retain(is_live);
        for value in &block {
            // Only the dead lanes of a `Compose` can name a dead value.
            for position in 0..function.node(*value).args.len() {
                let node = function.node(*value);
                let arg = node.args[position];
                if needed(node, position, live[value.index()]) == 0 && !function.is_undefined(arg) {
                    let ty = Type::new(node.ty.scalar, 1);
                    let undefined = Node {
                        op: Op::Undefined,
                        args: Default::default(),
                        ty,
                        medium: false,
                    };
                    function.nodes[value.index()].args[position] = function.push(undefined);
                }
            }
        }
        function.blocks[id].body = block;
        if let Exit::Jump { target, args } = &function.blocks[id].exit {
            let passed = function.blocks[*target].parameters.iter().zip(args);
            let args = passed
                .filter(|(parameter, _)| is_live(parameter))
                .map(|(_, &arg)| arg)
                .collect();
            function.blocks[id].exit = Exit::Jump {
                target: *target,
                args,
            };
        }
    }
    for block in &mut function.blocks {
        block.parameters.retain(is_live);
    }
}
