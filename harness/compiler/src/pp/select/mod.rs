//! Instruction selection: from SSA to the machine's operations.
//!
//! Each value becomes an [`Operand`]. Signs, constants and uniforms cost no operation, and only
//! live lanes are computed. Composed vectors, block parameters and outputs are all made by moves,
//! most of which [`super::copies`] removes.

mod arithmetic;
mod control;
mod fetch;

use shadersim_glsl::Program;
use shadersim_glsl::ir::{Scalar, Shader};
use smallvec::SmallVec;

use self::fetch::Loaded;
use super::ir::*;
use super::{Outputs, Tables};
use crate::middle::{self, Function, Op, Src, Value};
use crate::{Error, Options, Switch};

pub fn select(
    function: &Function,
    program: &Program,
    shader: &Shader,
    outputs: Outputs,
    options: &Options,
) -> Result<(Code, Tables), Error> {
    let mut code = Code {
        blocks: Vec::new(),
        homes: vec![Home::Arrays],
        stack: 0,
    };
    let array_ends = function.arrays.iter().map(|array| {
        code.stack = code.stack.saturating_add(array.length);
        code.stack
    });
    let array_ends = array_ends.collect();
    super::check_stack(&code)?;
    let mut selector = Selector {
        function,
        program,
        shader,
        outputs,
        pipelines_textures: options.is_on(Switch::TexPipeline),
        elides_moves: options.is_on(Switch::MovElision),
        live: middle::live_lanes(function),
        uses: function.use_counts(),
        array_ends,
        values: vec![None; function.nodes.len()],
        loaded: Vec::new(),
        results: [None; 2],
        block: Vec::new(),
        code,
        tables: Tables::new(program, function),
    };
    selector.blocks()?;
    Ok((selector.code, selector.tables))
}

struct Selector<'a> {
    function: &'a Function,
    program: &'a Program,
    shader: &'a Shader,
    outputs: Outputs,
    pipelines_textures: bool,
    elides_moves: bool,
    /// By value: its live lanes, and how many operands name it.
    live: Vec<u8>,
    uses: Vec<u32>,
    /// How many temporaries each array takes, together with those before it.
    array_ends: Vec<u32>,
    /// All the lanes of each value that has been selected.
    values: Vec<Option<Operand>>,
    /// What this block has moved to registers.
    loaded: Vec<Loaded>,
    /// The colour and the depth.
    results: [Option<Src>; 2],
    block: Vec<Operation>,
    code: Code,
    tables: Tables,
}

impl Selector<'_> {
    fn emit(&mut self, operation: Operation) {
        self.code.append(&mut self.block, operation);
    }

    fn live_lanes(&self, value: Value) -> Lanes {
        Lanes::of_mask(self.live[value.index()])
    }

    /// Gives a value a variable, and returns its live lanes.
    fn define(&mut self, value: Value) -> Slice {
        let variable = self.code.new_variable();
        self.values[value.index()] = Some(variable.slice(0..4).into());
        variable.slice(self.live_lanes(value))
    }

    fn node(&mut self, value: Value) -> Result<(), Error> {
        let node = self.function.node(value);
        match node.op {
            Op::Compose => {
                let dest = self.define(value);
                let scalars: SmallVec<[Src; 4]> = dest
                    .lanes
                    .iter()
                    .map(|&lane| node.args[usize::from(lane)])
                    .collect();
                self.compose(dest, &scalars)
            }
            Op::Unary(..) | Op::Binary(..) | Op::Reciprocal | Op::Saturate | Op::Select => {
                self.arithmetic(value)
            }
            Op::IndexedUniform { first, length } => self.indexed_uniform(value, first, length),
            Op::Sample(access) => self.sample(value, access),
            Op::LoadArray(array) => self.load_array(value, array),
            Op::StoreArray { array, mask } => self.store_array(value, array, mask),
            Op::Discard => self.discard(node.args[0]),
            Op::Output(port) => {
                let index = [self.outputs.color, self.outputs.depth]
                    .iter()
                    .position(|&known| known == Some(port));
                let index =
                    index.ok_or_else(|| Error::Lacks("a second render target".to_owned()))?;
                self.results[index] = Some(node.args[0]);
                Ok(())
            }
            op => Err(lacks(op)),
        }
    }

    fn operand(&mut self, src: Src) -> Result<Operand, Error> {
        let src = Src::gathered(&self.function.split(src)).unwrap_or(src);
        match self.values[src.value.index()] {
            Some(whole) => Ok(whole.pick(src.swizzle())),
            None => self.floating(src),
        }
    }

    /// An operand in a register and with no signs, as an address or a coordinate must be.
    fn in_register(&mut self, operand: Operand) -> Slice {
        let slice = operand.slice().filter(|_| operand.is_plain());
        slice.unwrap_or_else(|| self.code.copy_to_register(&mut self.block, operand))
    }

    /// The value of a constant or undefined scalar.
    fn number(&self, scalar: Src) -> Option<f32> {
        let known = self
            .function
            .splat_bits(scalar)
            .or(self.function.is_undefined(scalar).then_some(0));
        known.map(|bits| as_float(self.function.scalar(scalar), bits))
    }

    /// Fills the lanes of `dest`, with one move for all constants and one for each other value.
    fn compose(&mut self, dest: Slice, scalars: &[Src]) -> Result<(), Error> {
        let numbers: SmallVec<[Option<f32>; 4]> =
            scalars.iter().map(|&scalar| self.number(scalar)).collect();
        let source = |position: usize| {
            numbers[position]
                .is_none()
                .then_some(scalars[position].value)
        };
        for positions in groups(scalars.len(), source) {
            let operand = match source(positions[0].into()) {
                Some(value) => self.operand(Src::new(
                    value,
                    positions.iter().map(|&at| scalars[usize::from(at)].lane(0)),
                ))?,
                None => {
                    let values =
                        std::array::from_fn(|at| numbers.get(at).copied().flatten().unwrap_or(0.0));
                    Operand::new(Origin::Constant(shadersim::pp::constant(values)), positions)
                }
            };
            self.emit(Operation::mov(
                dest.variable.slice(positions.through(&dest.lanes)),
                operand,
            ));
        }
        Ok(())
    }
}

/// The positions below `count`, in groups of those with the same key.
fn groups<K: PartialEq>(count: usize, key: impl Fn(usize) -> K) -> SmallVec<[Lanes; 4]> {
    let alike = |leader: usize| {
        (0..count)
            .filter(|&at| key(at) == key(leader))
            .map(|at| at as u8)
            .collect::<Lanes>()
    };
    (0..count)
        .map(alike)
        .enumerate()
        .filter(|(at, group)| usize::from(group[0]) == *at)
        .map(|it| it.1)
        .collect()
}

/// The PP holds every type as a float.
pub fn as_float(scalar: Scalar, bits: u32) -> f32 {
    match scalar {
        Scalar::Float => f32::from_bits(bits),
        Scalar::Int | Scalar::Uint => bits as i32 as f32,
        Scalar::Bool => f32::from(bits != 0),
    }
}

fn lacks(what: impl std::fmt::Debug) -> Error {
    Error::Lacks(format!("an operation for {what:?}"))
}
