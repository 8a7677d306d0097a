//! The static hazard checker.
//!
//! # The model
//!
//! A wave issues in order and has no interlocks. A result of the vector ALU is ready after a fixed
//! number of slots ([`distance`]). Every other unit finishes at an unknown time, and may read its
//! sources late, until an instruction with `(ss)` or `(sy)` has waited for it ([`pending`],
//! [`flags`]). The remaining rules are about what must follow an instruction at once ([`order`]),
//! what may never follow it ([`lifetime`]), its own form ([`form`]), and what the state grants it
//! ([`grants`]). `isa/ir3/rules.toml` states each rule with its evidence.
//!
//! Slots and flags belong to the wave, and so do shared registers, consts and `up0`: for those,
//! every path of the physical graph counts ([`super::semantics::flow`]). For per-lane storage, a
//! collision is an error if one lane can run both instructions, and a `lane-overlap` warning if
//! only the wave can.
//!
//! Each family of rules has a fast pass that finds suspects and a backward search that finds a path
//! from a producer. Nothing is reported without such a path.
//!
//! # What it does not promise
//!
//! - Every path is taken to be possible: values are not tracked, except immediates in `a0.x` and
//!   `a1.x`.
//! - A register access through an unknown `a0.x` is checked only for index 0.
//! - The strict clock is followed for 32 slots of the generous one.
//! - `end` reads only the outputs that the directives name. If they name none, a result in flight
//!   there is a warning.
//! - A missing `(jp)` is seen only where the code proves that lanes diverge.
//! - Where waves run in pairs, the wave takes both sides only of the branches that [`divergence`]
//!   knows to split it.

mod access;
mod distance;
mod divergence;
mod extent;
mod flags;
mod form;
mod grants;
mod lifetime;
mod order;
mod pending;
mod properties;
mod recent;
mod search;
mod simple;
mod storage;
mod suspects;
mod unit;
mod waste;

use access::{Accesses, Reach};
pub use waste::Waste;

use super::semantics::flow::Flow;
use super::{Flags, Instruction, Profile, Shader};

use crate::rule::RuleId;
use crate::{Finding, Unsupported};

/// Whether the fix of an earlier finding is taken as made.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Repairs {
    Assumed,
    None,
}

/// Which instructions the backward searches start from.
#[derive(Clone, Copy)]
enum Screen {
    /// Those that the fast passes cannot clear.
    Suspects,
    /// All, and none is taken to be [`simple`].
    None,
}

/// A shader with what every rule needs to know of it.
struct Program<'a> {
    shader: &'a Shader,
    profile: &'a Profile,
    code: &'a [Instruction],
    flow: Flow<'a>,
    accesses: Accesses,
}

impl<'a> Program<'a> {
    fn new(shader: &'a Shader, reach: Reach) -> Result<Self, Unsupported> {
        Self::with_screen(shader, reach, Screen::Suspects)
    }

    fn with_screen(shader: &'a Shader, reach: Reach, screen: Screen) -> Result<Self, Unsupported> {
        if shader.instructions.is_empty() {
            return Err(Unsupported("a shader with no instructions".into()));
        }
        let flow = Flow::new(&shader.instructions)?;
        let mut program = Self {
            shader,
            profile: shader.profile,
            code: &shader.instructions,
            accesses: Accesses::new(shader, &flow, reach, screen),
            flow,
        };
        let marks_every_branch = shader.has_paired_waves()
            || shader.profile.features.paired_waves && shader.stage.is_none();
        if marks_every_branch && reach == Reach::Certain && program.flow.can_diverge() {
            let divergent = divergence::divergent_branches(&program);
            program.flow.diverge_only_at(&divergent)?;
        }
        Ok(program)
    }

    /// The instructions that can be reached and are not [`simple`], with their indices.
    fn notable(&self) -> impl Iterator<Item = (usize, &'a Instruction)> {
        let notable = self.accesses.notable().iter();
        notable.map(|&index| (index, &self.code[index]))
    }

    /// What a message calls an instruction.
    fn name(&self, index: usize) -> &'static str {
        self.code[index].name()
    }
}

impl Shader {
    /// Checks every path, and returns the findings in the order of the code. Each asks for one fix:
    /// a later instruction that the same fix mends is not reported again.
    pub fn check(&self) -> Result<Vec<Finding>, Unsupported> {
        check(self, Repairs::Assumed, Screen::Suspects)
    }

    /// The plain twin of [`Shader::check`], which searches from every instruction.
    pub fn check_plainly(&self) -> Result<Vec<Finding>, Unsupported> {
        check(self, Repairs::Assumed, Screen::None)
    }

    /// Fails if an instruction that can be reached is not understood.
    pub fn is_understood(&self) -> Result<(), Unsupported> {
        Flow::new(&self.instructions).map(drop)
    }

    /// Like [`Shader::check`], but reports every instruction that comes too early, as a run would.
    pub fn check_every_use(&self) -> Result<Vec<Finding>, Unsupported> {
        check(self, Repairs::None, Screen::Suspects)
    }
}

fn check(shader: &Shader, repairs: Repairs, screen: Screen) -> Result<Vec<Finding>, Unsupported> {
    let program = Program::with_screen(shader, Reach::Certain, screen)?;
    if matches!(screen, Screen::None) {
        program.flow.lift_effort_limit();
    }
    let mut findings = Vec::new();
    flags::check(&program, repairs, screen, &mut findings);
    distance::check(&program, repairs, screen, &mut findings);
    order::check(&program, &mut findings);
    lifetime::check(&program, &mut findings);
    form::check(&program, &mut findings);
    grants::check(&program, &mut findings);
    program.flow.check_effort()?;
    let last = program.code.len() - 1;
    if program.flow.is_reachable(last) && program.flow.falls_through(last) {
        findings.push(Finding {
            fix: Some("needs end after it".into()),
            ..Finding::new(
                RuleId::NoEnd,
                last,
                "the wave runs past the last instruction",
            )
        });
    }
    findings.sort_by_key(|finding| {
        (
            finding.instruction,
            std::cmp::Reverse(finding.severity),
            finding.id,
        )
    });
    findings.dedup_by_key(|finding| (finding.instruction, finding.id));
    Ok(findings)
}

fn fixed_by(finding: Finding, producer: Option<usize>, fix: impl Into<String>) -> Finding {
    Finding {
        producer,
        fix: Some(fix.into()),
        ..finding
    }
}

/// `(sy)`, `(ss)` or both.
fn flag_names(flags: Flags) -> String {
    [(Flags::SY, "(sy)"), (Flags::SS, "(ss)")]
        .map(|(flag, name)| if flags.contains(flag) { name } else { "" })
        .concat()
}
