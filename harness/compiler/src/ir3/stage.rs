//! The result of compiling a program for an Adreno: the code of each stage, and what a driver must
//! know to run it.

use std::fmt;

use shadersim::ir3::{
    self, Constants, Directives, Instruction, Opcode, Operand, Profile, Variable,
};
use shadersim_glsl as glsl;
use shadersim_glsl::ir::Shader;

use super::code::Code;
use super::consts::{ConstFile, Row, Slots};
use super::interface::{GROUP_ID, Input, Interface, Registers};
use crate::middle::Port;
use crate::{Error, Trace};

/// The code is padded with at least this many nops, to a whole line of the instruction cache.
const MIN_PADDING: usize = 4;
const CACHE_LINE: usize = 16;

/// The stages of a program.
#[derive(Clone, Debug)]
#[allow(missing_docs)]
pub struct Compiled {
    pub profile: &'static Profile,
    pub vertex: Option<Stage>,
    pub fragment: Option<Stage>,
    pub compute: Option<Stage>,
}

impl Compiled {
    /// The stages that it has, in the order of the pipeline.
    pub fn stages(&self) -> impl Iterator<Item = (glsl::Stage, &Stage)> {
        let names = [
            glsl::Stage::Vertex,
            glsl::Stage::Fragment,
            glsl::Stage::Compute,
        ];
        let stages = names
            .into_iter()
            .zip([&self.vertex, &self.fragment, &self.compute]);
        stages.filter_map(|(name, stage)| Some((name, stage.as_ref()?)))
    }
}

/// One compiled shader.
#[derive(Clone, Debug)]
pub struct Stage {
    /// Its instructions, with directives that name its inputs, outputs and immediates.
    pub shader: ir3::Shader,
    pub(crate) code: Vec<u8>,
    pub(crate) inputs: Vec<(Input, Registers)>,
    pub(crate) outputs: Vec<(Port, Registers)>,
    pub(crate) interface: Interface,
    pub(crate) slots: Slots,
    pub(crate) consts: Vec<Row>,
    pub(crate) vec4s: u32,
    pub(crate) private_bytes: u32,
}

/// What the passes have made of a shader.
pub(super) struct Parts<'a> {
    pub code: Vec<Instruction>,
    pub main: &'a Code,
    pub interface: Interface,
    pub slots: Slots,
    pub consts: ConstFile,
    pub vec4s: u32,
    pub private_bytes: u32,
}

impl fmt::Display for Stage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.shader.listing().fmt(f)
    }
}

impl Stage {
    pub(super) fn new(
        profile: &'static Profile,
        source: &Shader,
        parts: Parts<'_>,
        trace: &mut Trace<'_>,
    ) -> Result<Self, Error> {
        let Parts {
            mut code,
            main,
            interface,
            slots,
            consts,
            vec4s,
            private_bytes,
        } = parts;
        if interface.shared_bytes > profile.occupancy.local_memory {
            return Err(Error::Lacks(format!(
                "{} bytes of shared memory",
                interface.shared_bytes
            )));
        }
        code.resize(
            (code.len() + MIN_PADDING).next_multiple_of(CACHE_LINE),
            Instruction::new(Opcode::Nop),
        );
        let entry = &main.blocks[0].body[0];
        let end = main
            .instrs()
            .find(|instr| instr.machine.opcode == Opcode::End);
        let inputs = interface
            .inputs
            .iter()
            .zip(0..)
            .map(|(&input, operand)| (input, Registers::of(entry, operand)));
        let outputs = interface.outputs.iter().zip(0..);
        let outputs =
            outputs.filter_map(|(&port, operand)| Some((port, Registers::of(end?, operand))));
        let mut stage = Self {
            shader: ir3::Shader::new(profile, code),
            code: Vec::new(),
            inputs: inputs.collect(),
            outputs: outputs.collect(),
            interface,
            slots,
            consts: consts.rows,
            vec4s,
            private_bytes,
        };
        stage.shader.directives = stage.directives(source);
        stage.shader.stage = Some(match source.stage {
            glsl::Stage::Vertex => shadersim::Stage::Vertex,
            glsl::Stage::Fragment => shadersim::Stage::Fragment,
            _ => shadersim::Stage::Compute,
        });
        let encoded = stage.shader.encode().map(|code| stage.code = code);
        trace.after("legalize", &stage, encoded.map_err(|why| why.to_string()))?;
        Ok(stage)
    }

    fn directives(&self, source: &Shader) -> Directives {
        let operand = |registers: Registers| {
            Operand::register(registers.first.number).with_half(registers.first.half)
        };
        let variable = |name, registers: Registers| Variable {
            name,
            register: operand(registers),
            mask: registers.mask,
        };
        let (local_id, inputs): (Vec<_>, Vec<_>) = self
            .inputs
            .iter()
            .partition(|(input, _)| *input == Input::LocalId);
        let immediates = self
            .consts
            .iter()
            .zip(0..)
            .filter_map(|(row, place)| match *row {
                Row::Immediates(values) => Some(Constants {
                    first: 4 * place,
                    values,
                }),
                _ => None,
            });
        let is_compute = source.stage == glsl::Stage::Compute;
        Directives {
            inputs: inputs
                .iter()
                .enumerate()
                .map(|(n, &&(_, at))| variable(format!("in{n}"), at))
                .collect(),
            outputs: self
                .outputs
                .iter()
                .enumerate()
                .map(|(n, &(_, at))| variable(format!("out{n}"), at))
                .collect(),
            constants: immediates.collect(),
            local_size: is_compute.then_some(source.local_size),
            invocation_id: local_id.first().map(|&&(_, registers)| operand(registers)),
            workgroup_id: is_compute.then_some(Operand::register(GROUP_ID)),
            private_memory: Some(self.private_bytes).filter(|&bytes| bytes > 0),
            local_memory: Some(self.interface.shared_bytes).filter(|&bytes| bytes > 0),
            const_length: Some(self.consts.len().next_multiple_of(4) as u32),
            ..Directives::default()
        }
    }
}
