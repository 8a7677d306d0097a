//! The source registers of a program's instructions, and what each can be changed to.
//!
//! The new register is one of the same width that the shader writes somewhere, since one that holds poison would be too
//! easy to catch. A binning variant is never run, and has no sites. Nor has a fragment shader whose source has no
//! result, though lima makes it write a colour.

use std::collections::BTreeSet;

use rand::seq::IteratorRandom;
use rand_chacha::ChaCha8Rng;
use shadersim::gpu::{Report, ShaderReport};
use shadersim::ir3::{self, Kind, Opcode};
use shadersim::pp::{self, Register, Slot};
use shadersim::{Family, Gpu, Shader, Stage};
use shadersim_fuzz::subject::Patch;
use shadersim_glsl::Program;
use shadersim_glsl::ir::{Builtin, Statement, walk};

/// One source of one instruction.
pub struct Site<'a> {
    gpu: Gpu,
    shader: &'a ShaderReport,
    instruction: usize,
    /// The PP's unit, which ir3 does without.
    unit: Slot,
    source: usize,
}

pub struct Mutant {
    pub patch: Patch,
    pub description: String,
}

pub fn of<'a>(gpu: Gpu, program: &Program, report: &'a Report) -> Vec<Site<'a>> {
    let mut sites = Vec::new();
    for shader in report.shaders.iter().filter(|shader| {
        shader.stage != Stage::Binning && (shader.stage != Stage::Fragment || has_fragment_result(program))
    }) {
        let sources = match gpu.family() {
            Family::Adreno(profile) => ir3::Shader::decode(profile, &shader.code).map(ir3_sources),
            Family::Mali => pp::Shader::decode(&shader.code).map(pp_sources),
        };
        sites.extend(sources.into_iter().flatten().map(|(instruction, unit, source)| Site {
            gpu,
            shader,
            instruction,
            unit,
            source,
        }));
    }
    sites
}

fn has_fragment_result(program: &Program) -> bool {
    program.fragment.as_ref().is_some_and(|shader| {
        let mut discards = false;
        walk(&shader.body, &mut |statement| discards |= *statement == Statement::Discard);
        discards
            || !program.outputs.is_empty()
            || shader.builtin(Builtin::FragDepth).is_some()
            || shader.writes_memory()
    })
}

fn ir3_sources(shader: ir3::Shader) -> Vec<(usize, Slot, usize)> {
    let mut sources = Vec::new();
    for (index, instruction) in shader.instructions.iter().enumerate() {
        // These name registers that the hardware does not read.
        let is_placeholder = |source| {
            matches!(instruction.dst.kind, Kind::Null(_)) || (instruction.opcode, source) == (Opcode::FlatB, 1)
        };
        let registers = (0..4).filter(|&source| matches!(instruction.srcs[source].kind, Kind::Gpr(_)));
        sources
            .extend(registers.filter(|&source| !is_placeholder(source)).map(|source| (index, Slot::Control, source)));
    }
    sources
}

fn pp_sources(shader: pp::Shader) -> Vec<(usize, Slot, usize)> {
    let mut sources = Vec::new();
    for (index, instruction) in shader.instructions.iter().enumerate() {
        for (unit, alu) in instruction.alus() {
            sources.extend((0..alu.sources().len()).map(|source| (index, unit, source)));
        }
    }
    sources
}

impl Site<'_> {
    /// Nothing if the shader has no other register.
    pub fn mutate(&self, random: &mut ChaCha8Rng) -> Option<Mutant> {
        let original = Shader::decode(self.gpu, &self.shader.code).ok()?;
        let mutated: Shader = match self.gpu.family() {
            Family::Adreno(_) => self.mutate_ir3(original.as_ir3()?.clone(), random)?.into(),
            Family::Mali => self.mutate_pp(pp::Shader::decode(&self.shader.code).ok()?, random)?.into(),
        };
        let text = |shader: &Shader| Some(shader.listing().instructions().nth(self.instruction)?.trim().to_owned());
        let stage = self.shader.stage.shader_db_name();
        let ran = if self.shader.issued[self.instruction] > 0 { "" } else { ", which never ran" };
        Some(Mutant {
            description: format!("{stage} {}{ran}: `{}` to `{}`", self.instruction, text(&original)?, text(&mutated)?),
            patch: Patch { from: self.shader.code.clone(), to: mutated.encode().ok()? },
        })
    }

    fn mutate_ir3(&self, mut shader: ir3::Shader, random: &mut ChaCha8Rng) -> Option<ir3::Shader> {
        let old = shader.instructions[self.instruction].srcs[self.source];
        let written = shader.instructions.iter().flat_map(|instruction| instruction.destinations());
        let others =
            written.filter(|new| new.half == old.half && new.kind != old.kind && matches!(new.kind, Kind::Gpr(_)));
        let number = others.filter_map(|new| new.number()).collect::<BTreeSet<_>>().into_iter().choose(random)?;
        shader.instructions[self.instruction].srcs[self.source].kind = Kind::Gpr(number);
        Some(shader)
    }

    fn mutate_pp(&self, mut shader: pp::Shader, random: &mut ChaCha8Rng) -> Option<pp::Shader> {
        let written = written_registers(&shader);
        let source = &mut shader.instructions[self.instruction].alu_mut(self.unit).as_mut()?.args[self.source];
        source.register =
            written.into_iter().filter(|&new| new.is_general() && new != source.register).choose(random)?;
        Some(shader)
    }
}

fn written_registers(shader: &pp::Shader) -> BTreeSet<Register> {
    let written = shader.instructions.iter().flat_map(|instruction| {
        instruction.alus().map(|(_, alu)| alu.dest).chain(instruction.varying.map(|varying| varying.dest))
    });
    written.flat_map(|dest| dest.scalars()).map(|lane| lane.register).collect()
}
