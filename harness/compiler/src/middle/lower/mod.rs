//! From the typed IR to SSA, by running the shader on symbols.
//!
//! Each lane of each variable holds a [`Src`]. Loads and stores only move those about; where paths
//! meet, the lanes that differ become parameters. Since the builder folds as it goes, a branch on a
//! constant lowers one side only, and that is all there is to unrolling a loop.

mod arithmetic;
mod control;
mod expression;
mod variables;

use rustc_hash::FxHashSet;
use shadersim_glsl::Program;
use shadersim_glsl::ir::{Scalar, Shader, Statement, Storage, ValueId, VariableId};
use smallvec::SmallVec;

use self::control::LoopExits;
use self::variables::Variables;
use super::{Builder, Function, Op, Port, Src, Target};
use crate::Error;

/// The scalars of a vector.
type Lanes = SmallVec<[Src; 4]>;

/// A longer private array goes to memory even if all its indices are known.
const MAX_TRACKED_ELEMENTS: u32 = 1024;
/// The size at which lowering gives up, far beyond what a GPU can load.
const MAX_NODES: usize = 1 << 20;

pub(super) fn lower(
    program: &Program,
    shader: &Shader,
    target: &Target,
    wanted: &dyn Fn(Port) -> u8,
) -> Result<Function, Error> {
    let mut in_memory: Vec<VariableId> = shader
        .variables()
        .filter(|(_, variable)| match variable.storage {
            Storage::Private => variable.length > MAX_TRACKED_ELEMENTS,
            ref storage => *storage == Storage::Shared,
        })
        .map(|(id, _)| id)
        .collect();
    // Which indices stay unknown shows only after unrolling, so an array goes to memory on the
    // second attempt.
    loop {
        let mut builder = Builder::default();
        let variables = Variables::new(program, shader, &in_memory, &mut builder)?;
        let mut lowering = Lowering {
            program,
            shader,
            target,
            builder,
            variables,
            values: vec![Lanes::new(); shader.values.len()],
            loops: Vec::new(),
            rolled_loops: FxHashSet::default(),
            needs_memory: Vec::new(),
        };
        if lowering.block(&shader.body) {
            lowering.write_outputs(wanted);
        }
        if lowering.is_too_large() {
            return Err(Error::unsupported(format!(
                "a shader of more than {MAX_NODES} operations"
            )));
        }
        if lowering.needs_memory.is_empty() {
            return Ok(lowering.builder.function);
        }
        in_memory.append(&mut lowering.needs_memory);
    }
}

struct Lowering<'a> {
    program: &'a Program,
    shader: &'a Shader,
    target: &'a Target,
    builder: Builder,
    variables: Variables,
    /// By [`ValueId`].
    values: Vec<Lanes>,
    /// The loops around the current statement, innermost last.
    loops: Vec<LoopExits>,
    /// The bodies that would not unroll. Not trying again keeps nested loops from taking
    /// exponential time.
    rolled_loops: FxHashSet<*const Vec<Statement>>,
    /// The long arrays that were indexed by something unknown.
    needs_memory: Vec<VariableId>,
}

impl Lowering<'_> {
    fn is_too_large(&self) -> bool {
        self.builder.function.nodes.len() > MAX_NODES
    }

    fn lanes(&self, value: ValueId) -> Lanes {
        self.values[value.0 as usize].clone()
    }

    /// A value of the typed IR as one source.
    fn vector(&mut self, value: ValueId) -> Src {
        self.builder.compose(
            self.shader.value(value).ty.scalar,
            &self.values[value.0 as usize],
        )
    }

    /// Applies `operation` to whole vectors, or to each lane on a scalar machine.
    fn map<const N: usize>(
        &mut self,
        operands: [(Scalar, Lanes); N],
        operation: impl Fn(&mut Builder, [Src; N]) -> Src,
    ) -> Lanes {
        let builder = &mut self.builder;
        let medium = builder.medium;
        if self.target.scalar {
            let lane = |lane: usize| {
                builder.medium = medium;
                let args = operands
                    .each_ref()
                    .map(|(_, lanes)| builder.swizzle(lanes[lane], [0]));
                operation(builder, args)
            };
            return (0..operands[0].1.len()).map(lane).collect();
        }
        let args = operands.map(|(scalar, lanes)| builder.compose(scalar, &lanes));
        let result = operation(builder, args);
        builder.function.split(result)
    }

    fn write_outputs(&mut self, wanted: &dyn Fn(Port) -> u8) {
        for (id, variable) in self.shader.variables() {
            match variable.storage {
                Storage::Output => {}
                Storage::Builtin(builtin) if builtin.is_output() => {}
                _ => continue,
            }
            let undefined = self.builder.undefined(variable.ty.with_lanes(1));
            for element in 0..variable.length {
                let port = Port {
                    variable: id,
                    element,
                };
                let mask = wanted(port);
                let mut lanes = self.load_element(id, element);
                for lane in (0..lanes.len()).filter(|lane| mask & 1 << lane == 0) {
                    lanes[lane] = undefined;
                }
                let value = self.builder.compose(variable.ty.scalar, &lanes);
                if !self.builder.function.is_undefined(value) {
                    self.builder.effect(Op::Output(port), &[value]);
                }
            }
        }
    }
}
