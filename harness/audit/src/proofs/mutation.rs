//! Makes one small change to machine code.

use rand::Rng;
use rand::seq::{IndexedRandom, IteratorRandom};
use rand_chacha::ChaCha8Rng;
use shadersim::ir3::{self, Flags, Kind, Modifiers, Opcode};
use shadersim::pp::{self, Branch, Target};
use shadersim::{BoundShader, Finding};

#[derive(Clone, Copy, Debug)]
pub enum Mutation {
    /// A source or a destination becomes another that the shader has.
    Operand,
    Opcode,
    /// A modifier of a source or a result, a flag, or a relation.
    Modifier,
    /// A write mask, a swizzle, or a number of repeats or components.
    Mask,
    BranchTarget,
    /// An instruction changes places with one nearby.
    Order,
    Deletion,
    /// Any one bit of the encoding.
    Bit,
}

const ALL: [Mutation; 8] = [
    Mutation::Operand,
    Mutation::Opcode,
    Mutation::Modifier,
    Mutation::Mask,
    Mutation::BranchTarget,
    Mutation::Order,
    Mutation::Deletion,
    Mutation::Bit,
];

/// How far an instruction or a target moves.
const REACH: i32 = 6;

pub struct Mutant {
    pub mutation: Mutation,
    pub index: usize,
    pub shader: BoundShader,
}

impl Mutant {
    /// `None` if the change that was drawn cannot be made or encoded, or changes nothing.
    pub fn of(original: &BoundShader, random: &mut ChaCha8Rng) -> Option<Self> {
        let mutation = *ALL.choose(random)?;
        let is_site = |&index: &usize| match mutation {
            Mutation::BranchTarget => original.steers(index),
            _ => !is_idle(original, index),
        };
        let index = (0..original.instruction_count())
            .filter(is_site)
            .choose(random)?;
        let mut shader = original.clone();
        match &mut shader {
            BoundShader::Ir3(shader) => mutate_ir3(shader, mutation, index, random)?,
            BoundShader::Pp(shader) => mutate_pp(shader, mutation, index, random)?,
        }
        // What a GPU would get is what counts.
        let decoded = BoundShader::decode(original.gpu(), &shader.encode().ok()?).ok()?;
        match (&mut shader, decoded) {
            (BoundShader::Ir3(own), BoundShader::Ir3(decoded)) => {
                own.instructions = decoded.instructions;
            }
            (BoundShader::Pp(own), BoundShader::Pp(decoded)) => {
                own.instructions = decoded.instructions;
                own.interface.first_length = None;
            }
            _ => return None,
        }
        (!shader.has_code_of(original)).then_some(Self {
            mutation,
            index,
            shader,
        })
    }

    pub fn describe(&self, original: &BoundShader) -> String {
        let text = |shader: &BoundShader| {
            let listing = shader.listing();
            let text = listing.instructions().nth(self.index).unwrap_or_default();
            text.trim().to_owned()
        };
        format!(
            "{:?} at {}: `{}` to `{}`",
            self.mutation,
            self.index,
            text(original),
            text(&self.shader)
        )
    }

    /// Whether the checker leaves it to the prover.
    pub fn passes_the_check(&self) -> bool {
        let findings = self.shader.check();
        findings.is_ok_and(|findings| !findings.iter().any(Finding::is_error))
    }
}

/// Whether it is a `nop` that only waits.
fn is_idle(shader: &BoundShader, index: usize) -> bool {
    shader.as_ir3().is_some_and(|shader| {
        let instruction = &shader.instructions[index];
        instruction.opcode == Opcode::Nop && !instruction.flags.intersects(Flags::JP | Flags::EQ)
    })
}

fn mutate_ir3(
    shader: &mut ir3::Shader,
    mutation: Mutation,
    index: usize,
    random: &mut ChaCha8Rng,
) -> Option<()> {
    let code = &mut shader.instructions;
    let mut edited = code[index];
    let source = random.random_range(0..edited.sources().count().max(1));
    match mutation {
        Mutation::Operand => {
            let operand = if random.random_ratio(1, 3) {
                &mut edited.dst
            } else {
                &mut edited.srcs[source]
            };
            let others = code.iter().flat_map(|it| it.sources().chain([it.dst]));
            let fitting =
                others.filter(|it| it.half == operand.half && !matches!(it.kind, Kind::Null(_)));
            operand.kind = fitting.choose(random)?.kind;
        }
        Mutation::Opcode => {
            let category = edited.opcode.category();
            let others = Opcode::all().filter(|it| it.category() == category);
            edited.opcode = others.choose(random)?;
        }
        Mutation::Modifier => match random.random_range(0..4) {
            0 => {
                edited.srcs[source].modifiers ^=
                    *[Modifiers::NEG, Modifiers::ABS, Modifiers::REPEAT].choose(random)?;
            }
            1 => edited.flags ^= Flags::all().iter().choose(random)?,
            2 => edited.flags -= edited.flags.iter().choose(random)?,
            _ => edited.condition = code.choose(random)?.condition,
        },
        Mutation::Mask => match edited.opcode.category() {
            5 => edited.mask ^= 1 << random.random_range(0..4),
            6 => edited.count = random.random_range(1..=4),
            _ => edited.repeat = random.random_range(0..=3),
        },
        Mutation::BranchTarget => edited.offset += random.random_range(-2 * REACH..=2 * REACH),
        Mutation::Order => {
            let is_work = |&other: &usize| code[other].opcode != Opcode::Nop;
            let other = (index + 1..code.len())
                .filter(is_work)
                .nth(random.random_range(0..3))?;
            if edited.opcode.has_target() || code[other].opcode.has_target() {
                return None;
            }
            std::mem::swap(&mut edited, &mut code[other]);
        }
        Mutation::Deletion => {
            // Its slots and its waits stay, so that the checker has no objection.
            edited = ir3::Instruction {
                flags: edited.flags & (Flags::SS | Flags::SY),
                repeat: edited.slots().min(6) - 1,
                ..ir3::Instruction::new(Opcode::Nop)
            };
        }
        Mutation::Bit => {
            let word = edited.encode(shader.profile).ok()? ^ 1 << random.random_range(0..64);
            let decoded = ir3::Shader::decode(shader.profile, &word.to_le_bytes()).ok()?;
            edited = decoded.instructions[0];
        }
    }
    code[index] = edited;
    Some(())
}

fn mutate_pp(
    shader: &mut pp::Shader,
    mutation: Mutation,
    index: usize,
    random: &mut ChaCha8Rng,
) -> Option<()> {
    let length = shader.instructions.len();
    let edited = &mut shader.instructions[index];
    let unit = edited.alus().map(|(unit, _)| unit).choose(random);
    let source = random.random_range(0..2);
    match mutation {
        Mutation::Operand => {
            let alu = edited.alu_mut(unit?).as_mut()?;
            let register = pp::Register(random.random_range(0..pp::Register::GENERAL_COUNT));
            if random.random_ratio(1, 3) {
                alu.dest.register = register;
            } else {
                alu.args[source].register = register;
            }
        }
        Mutation::Opcode => {
            let alu = edited.alu_mut(unit?).as_mut()?;
            let fits =
                |op: &pp::Op| op.arity() == alu.op.arity() && unit.is_some_and(|it| op.runs_on(it));
            alu.op = pp::Op::ALL.into_iter().filter(fits).choose(random)?;
        }
        Mutation::Modifier => {
            use pp::Modifier::{Positive, Saturate, Truncate};
            let alu = edited.alu_mut(unit?).as_mut()?;
            match random.random_range(0..3) {
                0 => alu.args[source].neg ^= true,
                1 => alu.args[source].abs ^= true,
                _ => {
                    alu.modifier =
                        *[pp::Modifier::None, Saturate, Positive, Truncate].choose(random)?;
                }
            }
        }
        Mutation::Mask => {
            let alu = edited.alu_mut(unit?).as_mut()?;
            if random.random() {
                alu.dest.mask.0 ^= 1 << random.random_range(0..4);
            } else {
                alu.args[source].swizzle.0 ^= 1 << random.random_range(0..8);
            }
        }
        Mutation::BranchTarget => {
            let Some(Branch::Jump {
                target: Target::Instruction(target),
                ..
            }) = &mut edited.branch
            else {
                return None;
            };
            let moved = target.checked_add_signed(random.random_range(-REACH..=REACH) as isize);
            *target = moved.filter(|&moved| moved < length)?;
        }
        Mutation::Order => {
            let other = Some(index + random.random_range(1..=2)).filter(|&it| it < length)?;
            let stops = [index, other].map(|at| shader.instructions[at].stop);
            shader.instructions.swap(index, other);
            shader.instructions[index].stop = stops[0];
            shader.instructions[other].stop = stops[1];
        }
        Mutation::Deletion => match unit.filter(|_| random.random()) {
            Some(unit) => *edited.alu_mut(unit) = None,
            None => {
                *edited = pp::Instruction {
                    stop: edited.stop,
                    ..pp::Instruction::default()
                }
            }
        },
        Mutation::Bit => {
            let mut code = shader.encode();
            let bit = random.random_range(0..8 * code.len());
            code[bit / 8] ^= 1 << (bit % 8);
            shader.instructions = pp::Shader::decode(&code).ok()?.instructions;
        }
    }
    shader.validate_encoding().ok()
}
