//! Instruction selection: from the middle's scalar SSA to [`Code`].
//!
//! Each operation is selected where it stands, in the [`Form`] that suits it. Operands are made on
//! demand (`operand`): a modifier, a const or an immediate is folded in where the instruction
//! allows it, and a conversion is shared within its block. A user that can absorb its operand's
//! operation (a `mad`, `(sat)`, a comparison into `p0`) selects that operation again, and what is
//! then left unused is removed at the end.

mod alu;
mod inputs;
mod memory;
mod operand;
mod texture;

use rustc_hash::FxHashMap;
use shadersim::ir3::{Flags, Instruction, Modifiers, Opcode, Operand};
use shadersim_glsl::ir::{Precision, Scalar, Shader, Storage};
use shadersim_glsl::{Program, Stage};

use self::operand::{Form, Source};
use super::code::{Block, BlockId, Code, Exit, Instr, Part, Reg};
use super::consts::ConstFile;
use super::interface::Interface;
use crate::Error;
use crate::middle::{self, Function, Node, Op, Port, Src, Value};
use crate::plant::ir3 as bug;

/// The most scalars that pass from one stage to the next.
const MAX_VARYINGS: usize = 128;
/// The most vec4 that a stage takes in or gives out in registers.
const MAX_PORTS: usize = 40;

/// Selects a main shader, or with `last` as `shpe` a preamble.
pub fn select(
    program: &Program,
    shader: &Shader,
    function: &Function,
    consts: &mut ConstFile,
    last: Opcode,
) -> Result<(Code, Interface), Error> {
    let mut selector = Selector {
        program,
        shader,
        function,
        consts,
        live: middle::live_lanes(function),
        only_added: alu::only_added(function),
        homes: vec![None; function.nodes.len()],
        results: vec![[None; 4]; function.nodes.len()],
        code: Code::default(),
        interface: Interface::default(),
        block: 0,
        made: FxHashMap::default(),
        filled: FxHashMap::default(),
        address: None,
        inputs: inputs::Inputs::default(),
        array_starts: Vec::new(),
        kills: 0,
        end: Instr::of(last),
    };
    selector.lay_out_arrays()?;
    for id in 0..function.blocks.len() {
        selector.block(id);
    }
    selector.finish_inputs();
    let Selector {
        mut code,
        interface,
        ..
    } = selector;
    if interface.varyings.len() > MAX_VARYINGS
        || interface.inputs.len().max(interface.outputs.len()) > MAX_PORTS
    {
        return Err(Error::Lacks("room for so many inputs or outputs".into()));
    }
    code.remove_dead_code();
    Ok((code, interface))
}

struct Selector<'a> {
    program: &'a Program,
    shader: &'a Shader,
    function: &'a Function,
    consts: &'a mut ConstFile,
    /// By value: the lanes that are needed, whether only sums use it, its block, and where its
    /// lanes are.
    live: Vec<u8>,
    only_added: Vec<bool>,
    homes: Vec<Option<BlockId>>,
    results: Vec<[Option<(Reg, Form)>; 4]>,
    code: Code,
    interface: Interface,
    /// The block being selected, and what it has made on demand so far.
    block: BlockId,
    made: FxHashMap<(Src, Form), Reg>,
    filled: FxHashMap<(Source, Form), Reg>,
    /// `a0.x` holds four times this index, plus this number.
    address: Option<(Src, u32)>,
    inputs: inputs::Inputs,
    /// By array, in bytes of private or shared memory.
    array_starts: Vec<u32>,
    kills: u8,
    end: Instr,
}

impl Selector<'_> {
    fn push(&mut self, instr: Instr) {
        self.code.blocks[self.block].body.push(instr);
    }

    /// Gives an instruction a new value to write, and appends it.
    fn define(&mut self, instr: Instr, form: Form) -> Reg {
        let reg = self.code.fresh(form.is_half());
        self.push(instr.writing(reg));
        reg
    }

    /// Whether a node computes with 16-bit floats. Positions need more, so vertex shaders never do.
    fn is_half(&self, node: &Node) -> bool {
        node.medium && self.shader.stage != Stage::Vertex
    }

    /// The form in which a node gives its result.
    fn form_of(&self, node: &Node) -> Form {
        match node.ty.scalar {
            Scalar::Bool => Form::Flag,
            Scalar::Float if self.is_half(node) => Form::Half,
            _ => Form::Full,
        }
    }

    fn block(&mut self, id: BlockId) {
        let function = self.function;
        let block = &self.function.blocks[id];
        self.code.blocks.push(Block::default());
        self.block = id;
        self.address
            .take_if(|_| !bug::ADDRESS_OUTLIVES_ITS_BLOCK.is_planted());
        // Clearing would take as long as the largest block did, for every block after it.
        (self.made, self.filled) = Default::default();
        for &parameter in &block.parameters {
            let form = self.form_of(function.node(parameter));
            let reg = self.code.fresh(form.is_half());
            self.results[parameter.index()][0] = Some((reg, form));
            self.code.blocks[id].parameters.push(reg);
        }
        for &value in &block.body {
            self.homes[value.index()] = Some(id);
            self.operation(value, function.node(value));
        }
        self.code.blocks[id].exit = self.exit(&block.exit);
    }

    fn exit(&mut self, exit: &middle::Exit) -> Exit {
        let function = self.function;
        match *exit {
            middle::Exit::Return => {
                self.push(self.end.clone());
                Exit::Stop
            }
            middle::Exit::Jump { target, ref args } => {
                let args = args.iter().zip(&function.blocks[target].parameters).map(
                    |(&arg, &parameter)| {
                        let form = self.form_of(function.node(parameter));
                        (!function.is_undefined(arg)).then(|| self.own_register(arg, form))
                    },
                );
                Exit::Jump {
                    target,
                    args: args.collect(),
                }
            }
            middle::Exit::Branch {
                condition,
                accept,
                reject,
            } => match self.predicate(condition, 0) {
                predicate if predicate.has(Modifiers::NEG) => Exit::Branch {
                    accept: reject,
                    reject: accept,
                },
                _ => Exit::Branch { accept, reject },
            },
        }
    }

    fn operation(&mut self, value: Value, node: &Node) {
        match node.op {
            // Their users take them apart.
            op if op == Op::Compose || operand::is_modifier(op) => {}
            op if op.is_arithmetic() => {
                let instr = self.arithmetic(node);
                let form = self.form_of(node);
                self.results[value.index()][0] = Some((self.define(instr, form), form));
            }
            Op::Unary(..) | Op::Sample(_) | Op::TextureSize(_) | Op::TextureLevels(_) => {
                self.texture(value, node);
            }
            Op::Discard => {
                // Branches have p0.x. Taking turns on the others lets several tests be in flight.
                self.kills = self.kills % 3 + 1;
                let predicate = self.predicate(node.args[0], self.kills);
                self.note_kill();
                self.push(Instr::new(Instruction::with_operands(
                    Opcode::Kill,
                    Operand::NONE,
                    [predicate],
                )));
            }
            Op::Barrier | Op::MemoryBarrier => {
                let everything = Flags::GLOBAL | Flags::LOCAL | Flags::READ | Flags::WRITE;
                self.push(Instr::new(Instruction::new(Opcode::Fence).with(everything)));
                if node.op == Op::Barrier {
                    self.push(Instr::new(
                        Instruction::new(Opcode::Bar).with(Flags::GLOBAL),
                    ));
                }
            }
            Op::Output(port) => self.output(port, node.args[0]),
            _ => self.memory(value, node),
        }
    }

    fn output(&mut self, port: Port, value: Src) {
        let variable = self.shader.variable(port.variable);
        let lanes = self.function.split(value);
        let is_half =
            |lane: &Src| matches!(self.results[lane.value.index()][0], Some((_, Form::Half)));
        let is_medium_colour =
            variable.storage == Storage::Output && variable.precision == Precision::Medium;
        let stays_half =
            is_medium_colour && variable.ty.scalar == Scalar::Float && lanes.iter().any(is_half);
        let form = if stays_half { Form::Half } else { Form::Full };
        let operand = self.interface.outputs.len().min(MAX_PORTS) as u8;
        self.interface.outputs.push(port);
        for (lane, component) in lanes.into_iter().zip(0..) {
            if !self.function.is_undefined(lane) {
                let reg = self.own_register(lane, form);
                self.end.uses.push(Part {
                    reg,
                    operand,
                    component,
                });
            }
        }
    }
}
