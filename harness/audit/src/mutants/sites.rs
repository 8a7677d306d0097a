//! The source registers of a program's instructions, and what each can be changed to.
//!
//! The new register is one of the same width that the shader writes somewhere, since one that holds
//! poison would be too easy to catch. A binning variant is never run, and has no sites. Nor has a
//! fragment shader whose source has no result, though lima makes it write a colour.

use std::collections::BTreeSet;

use rand::seq::IteratorRandom;
use rand_chacha::ChaCha8Rng;
use shadersim::gpu::{Report, ShaderReport};
use shadersim::ir3::{self, Kind, Opcode};
use shadersim::pp::{self, Register, Slot};
use shadersim::{BoundShader, Stage};
use shadersim_glsl::Program;
use shadersim_glsl::ir::{Builtin, Statement, walk};
use shadersim_mesa::Patch;

/// One source of one instruction.
pub struct Site<'a> {
    report: &'a ShaderReport,
    instruction: usize,
    /// The PP's unit, which ir3 does without.
    unit: Slot,
    source: usize,
}

pub struct Mutant {
    pub patch: Patch,
    pub description: String,
}

pub fn of<'a>(program: &Program, report: &'a Report) -> Vec<Site<'a>> {
    let mut sites = Vec::new();
    for report in &report.shaders {
        match (&report.shader, report.stage) {
            (_, Stage::Binning) => {}
            (_, Stage::Fragment) if !has_fragment_result(program) => {}
            (BoundShader::Ir3(shader), _) => sites.extend(ir3_sites(report, shader)),
            (BoundShader::Pp(shader), _) => sites.extend(pp_sites(report, shader)),
        }
    }
    sites
}

fn has_fragment_result(program: &Program) -> bool {
    program.fragment.as_ref().is_some_and(|shader| {
        let mut discards = false;
        walk(&shader.body, &mut |statement| {
            discards |= *statement == Statement::Discard;
        });
        discards
            || !program.outputs.is_empty()
            || shader.builtin(Builtin::FragDepth).is_some()
            || shader.writes_memory()
    })
}

fn ir3_sites<'a>(report: &'a ShaderReport, shader: &ir3::Shader) -> Vec<Site<'a>> {
    let mut sites = Vec::new();
    for (index, instruction) in shader.instructions.iter().enumerate() {
        for (source, operand) in instruction.srcs.iter().enumerate() {
            // These name registers that the hardware does not read.
            let is_placeholder = matches!(instruction.dst.kind, Kind::Null(_))
                || instruction.opcode == Opcode::FlatB && source == 1;
            if matches!(operand.kind, Kind::Gpr(_)) && !is_placeholder {
                sites.push(Site {
                    report,
                    instruction: index,
                    unit: Slot::Control,
                    source,
                });
            }
        }
    }
    sites
}

fn pp_sites<'a>(report: &'a ShaderReport, shader: &pp::Shader) -> Vec<Site<'a>> {
    let mut sites = Vec::new();
    for (index, instruction) in shader.instructions.iter().enumerate() {
        for (unit, alu) in instruction.alus() {
            sites.extend((0..alu.sources().len()).map(|source| Site {
                report,
                instruction: index,
                unit,
                source,
            }));
        }
    }
    sites
}

impl Site<'_> {
    /// Nothing if the shader has no other register.
    pub fn mutate(&self, random: &mut ChaCha8Rng) -> Option<Mutant> {
        let original = &self.report.shader;
        let mutated: BoundShader = match original {
            BoundShader::Ir3(shader) => self.mutate_ir3(shader.clone(), random)?.into(),
            BoundShader::Pp(shader) => self.mutate_pp(shader.clone(), random)?.into(),
        };
        let text = |shader: &BoundShader| {
            Some(
                shader
                    .listing()
                    .instructions()
                    .nth(self.instruction)?
                    .trim()
                    .to_owned(),
            )
        };
        let stage = self.report.stage.shader_db_name();
        let ran = if self.report.issued[self.instruction] > 0 {
            ""
        } else {
            ", which never ran"
        };
        Some(Mutant {
            description: format!(
                "{stage} {}{ran}: `{}` to `{}`",
                self.instruction,
                text(original)?,
                text(&mutated)?
            ),
            patch: Patch {
                from: original.encode().ok()?,
                to: mutated.encode().ok()?,
            },
        })
    }

    fn mutate_ir3(&self, mut shader: ir3::Shader, random: &mut ChaCha8Rng) -> Option<ir3::Shader> {
        let old = shader.instructions[self.instruction].srcs[self.source];
        let written = shader
            .instructions
            .iter()
            .flat_map(|instruction| instruction.destinations());
        let others = written.filter(|new| {
            new.half == old.half && new.kind != old.kind && matches!(new.kind, Kind::Gpr(_))
        });
        let number = others
            .filter_map(|new| new.number())
            .collect::<BTreeSet<_>>()
            .into_iter()
            .choose(random)?;
        shader.instructions[self.instruction].srcs[self.source].kind = Kind::Gpr(number);
        Some(shader)
    }

    fn mutate_pp(&self, mut shader: pp::Shader, random: &mut ChaCha8Rng) -> Option<pp::Shader> {
        let written = written_registers(&shader);
        let source = &mut shader.instructions[self.instruction]
            .alu_mut(self.unit)
            .as_mut()?
            .args[self.source];
        source.register = written
            .into_iter()
            .filter(|&new| new.is_general() && new != source.register)
            .choose(random)?;
        Some(shader)
    }
}

fn written_registers(shader: &pp::Shader) -> BTreeSet<Register> {
    let written = shader.instructions.iter().flat_map(|instruction| {
        instruction
            .alus()
            .map(|(_, alu)| alu.dest)
            .chain(instruction.varying.map(|varying| varying.dest))
    });
    written
        .flat_map(|dest| dest.scalars())
        .map(|lane| lane.register)
        .collect()
}
