//! The source registers of a program's instructions, and what can be changed at each.
//!
//! The new register is one of the same width that the shader writes somewhere, since one that holds
//! poison would be too easy to catch. A binning variant is never run, and has no sites. Nor has a
//! fragment shader whose source has no result, though lima makes it write a colour.

use std::collections::BTreeSet;

use rand::seq::IteratorRandom;
use rand_chacha::ChaCha8Rng;
use shadersim::gpu::{Report, ShaderReport};
use shadersim::ir3::{self, Kind, Modifiers, Opcode};
use shadersim::pp::{self, Op, Register, Slot};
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

/// What is made wrong.
#[derive(Clone, Copy, Debug)]
pub enum Edit {
    Source,
    Destination,
    /// Whether the source is negated.
    Sign,
    /// An operation that takes the same operands.
    Operation,
}

impl Edit {
    pub const ALL: [Self; 4] = [Self::Source, Self::Destination, Self::Sign, Self::Operation];
}

/// Each may take the place of another in its group.
const IR3_OPERATIONS: [&[Opcode]; 4] = [
    &[Opcode::AddF, Opcode::MulF, Opcode::MinF, Opcode::MaxF],
    &[Opcode::AddU, Opcode::SubU, Opcode::MinU, Opcode::MaxU],
    &[
        Opcode::AndB,
        Opcode::OrB,
        Opcode::XorB,
        Opcode::ShlB,
        Opcode::ShrB,
    ],
    &[
        Opcode::Rcp,
        Opcode::Rsq,
        Opcode::Sqrt,
        Opcode::Log2,
        Opcode::Exp2,
    ],
];
const PP_OPERATIONS: [&[Op]; 2] = [
    &[Op::Add, Op::Mul, Op::Min, Op::Max, Op::Gt, Op::Ge],
    &[Op::Rcp, Op::Rsqrt, Op::Sqrt, Op::Log2, Op::Exp2],
];

fn another_of<T: Copy + PartialEq>(groups: &[&[T]], old: T, random: &mut ChaCha8Rng) -> Option<T> {
    let group = groups.iter().find(|group| group.contains(&old))?;
    group
        .iter()
        .copied()
        .filter(|&new| new != old)
        .choose(random)
}

pub struct Mutant {
    pub stage: Stage,
    pub instruction: usize,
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
    /// Nothing if no such edit can be encoded here.
    pub fn mutate(&self, edit: Edit, random: &mut ChaCha8Rng) -> Option<Mutant> {
        let original = &self.report.shader;
        let mutated: BoundShader = match original {
            BoundShader::Ir3(shader) => self.mutate_ir3(shader.clone(), edit, random)?.into(),
            BoundShader::Pp(shader) => self.mutate_pp(shader.clone(), edit, random)?.into(),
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
            stage: self.report.stage,
            instruction: self.instruction,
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

    fn mutate_ir3(
        &self,
        mut shader: ir3::Shader,
        edit: Edit,
        random: &mut ChaCha8Rng,
    ) -> Option<ir3::Shader> {
        let mut edited = shader.instructions[self.instruction];
        let source = &mut edited.srcs[self.source];
        match edit {
            Edit::Source => source.kind = another_register(&shader, *source, random)?,
            Edit::Destination => edited.dst.kind = another_register(&shader, edited.dst, random)?,
            Edit::Sign => source.modifiers ^= Modifiers::NEG,
            Edit::Operation => edited.opcode = another_of(&IR3_OPERATIONS, edited.opcode, random)?,
        }
        shader.instructions[self.instruction] = edited;
        Some(shader)
    }

    fn mutate_pp(
        &self,
        mut shader: pp::Shader,
        edit: Edit,
        random: &mut ChaCha8Rng,
    ) -> Option<pp::Shader> {
        let written = written_registers(&shader);
        let mut another = |old: Register| {
            written
                .iter()
                .copied()
                .filter(|&new| new.is_general() && new != old)
                .choose(random)
        };
        let alu = shader.instructions[self.instruction]
            .alu_mut(self.unit)
            .as_mut()?;
        let source = &mut alu.args[self.source];
        match edit {
            Edit::Source => source.register = another(source.register)?,
            Edit::Destination if alu.dest.mask == pp::Mask::NONE => return None,
            Edit::Destination => alu.dest.register = another(alu.dest.register)?,
            Edit::Sign => source.neg ^= true,
            Edit::Operation => alu.op = another_of(&PP_OPERATIONS, alu.op, random)?,
        }
        (matches!(edit, Edit::Source) || shader.validate_encoding().is_ok()).then_some(shader)
    }
}

fn another_register(
    shader: &ir3::Shader,
    old: ir3::Operand,
    random: &mut ChaCha8Rng,
) -> Option<Kind> {
    let written = shader
        .instructions
        .iter()
        .flat_map(|instruction| instruction.destinations());
    let others = written.filter(|new| {
        new.half == old.half && new.kind != old.kind && matches!(new.kind, Kind::Gpr(_))
    });
    let numbers: BTreeSet<_> = others.filter_map(|new| new.number()).collect();
    numbers
        .into_iter()
        .choose(random)
        .filter(|_| matches!(old.kind, Kind::Gpr(_)))
        .map(Kind::Gpr)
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
