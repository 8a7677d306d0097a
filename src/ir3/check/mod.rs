//! The static hazard checker.
//!
//! # The model
//!
//! A wave issues in order and has no interlocks. A result of the vector ALU is ready after a fixed number of slots
//! ([`distance`]). Every other unit finishes at an unknown time, and may read its sources late, until an instruction
//! with `(ss)` or `(sy)` has waited for it ([`pending`], [`flags`]). The remaining rules are about what must
//! follow an instruction at once ([`order`]), what may never follow it ([`lifetime`]), and its own form ([`form`]).
//! `isa/ir3/rules.toml` states each rule with its evidence.
//!
//! Slots and flags belong to the wave, and so do shared registers, consts and `up0`: for those, every path of the
//! physical graph counts ([`super::flow`]). For per-lane storage, a collision is an error if one lane can run both
//! instructions, and a `lane-overlap` warning if only the wave can.
//!
//! Each family of rules has a fast pass that finds suspects and a backward search that finds a path from a producer.
//! Nothing is reported without such a path.
//!
//! # What it does not promise
//!
//! - Every path is taken to be possible: values are not tracked, except immediates in `a0.x` and `a1.x`.
//! - A register access through an unknown `a0.x` is checked only for index 0.
//! - The strict clock is followed for 32 slots of the generous one.
//! - `end` reads only the outputs that the directives name.
//! - A missing `(jp)` is seen only where the code proves that lanes diverge.

mod access;
mod distance;
mod extent;
mod flags;
mod form;
mod lifetime;
mod order;
mod pending;
mod search;
mod storage;
mod suspects;
mod unit;
mod waste;

use std::sync::LazyLock;

use access::{Accesses, Reach, masked};
pub use waste::Waste;

use super::flow::{Flow, falls_through};
use super::{Flags, Instruction, Profile, Shader};
use crate::rule::{self, Rule};
use crate::{Finding, Severity, Unsupported};

/// Every rule, with its statement and evidence.
pub fn rules() -> &'static [Rule] {
    static RULES: LazyLock<Vec<Rule>> =
        LazyLock::new(|| rule::parse_table(include_str!("../../../isa/ir3/rules.toml")));
    &RULES
}

/// The rule with an id.
pub fn rule(id: &str) -> Option<&'static Rule> {
    rules().iter().find(|rule| rule.id == id)
}

/// Whether the fix of an earlier finding is taken as made.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Repairs {
    Assumed,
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
        if shader.instructions.is_empty() {
            return Err(Unsupported("a shader with no instructions".into()));
        }
        let flow = Flow::new(&shader.instructions)?;
        Ok(Self {
            shader,
            profile: shader.profile,
            code: &shader.instructions,
            accesses: Accesses::new(shader, &flow, reach),
            flow,
        })
    }

    /// What a message calls an instruction.
    fn name(&self, index: usize) -> &'static str {
        self.code[index].name()
    }
}

impl Shader {
    /// Checks every path, and returns the findings in the order of the code. Each asks for one fix: a later
    /// instruction that the same fix mends is not reported again.
    pub fn check(&self) -> Result<Vec<Finding>, Unsupported> {
        check(self, Repairs::Assumed)
    }

    /// Fails if an instruction that can be reached is not understood.
    pub fn is_understood(&self) -> Result<(), Unsupported> {
        Flow::new(&self.instructions).map(drop)
    }

    /// Whether its preamble has the `mova1.u` that Mesa writes only in an early one, and could be early.
    pub fn shows_early_preamble(&self) -> bool {
        let preamble = super::flow::preamble(&self.instructions);
        let is_marked = |instruction: &Instruction| instruction.is_mova() && instruction.has(Flags::UNIFORM);
        self.profile.generation >= 7
            && self.instructions[preamble.clone()].iter().any(is_marked)
            && Program::new(self, Reach::Certain)
                .is_ok_and(|program| !preamble.into_iter().any(|index| form::needs_a_wave(&program, index)))
    }

    /// The vec4 registers that it is certain to use, in the full and in the split half file.
    pub(super) fn footprint(&self) -> [u16; 2] {
        let Ok(program) = Program::new(self, Reach::Certain) else { return [0, 0] };
        let directives = &self.directives;
        let output_mask = |mask| if directives.output_masks_are_guesses { 1 } else { mask };
        let declared = (directives.inputs.iter().map(|input| (input.register, input.mask)))
            .chain(directives.outputs.iter().map(|output| (output.register, output_mask(output.mask))))
            .chain(directives.prefetches.iter().map(|prefetch| (prefetch.register, prefetch.mask)))
            .chain(directives.invocation_id.map(|first| (first, 0b111)))
            .flat_map(|(first, mask)| masked(first, mask, self.profile));
        let named = program.accesses.all().iter().filter(|access| !access.is_output).map(|access| access.span);
        let larger = |[full, half]: [u16; 2], other: [u16; 2]| [full.max(other[0]), half.max(other[1])];
        named.chain(declared).map(storage::Span::footprint).fold([0, 0], larger)
    }

    /// Like [`Shader::check`], but reports every instruction that comes too early, as a run would.
    pub fn check_every_use(&self) -> Result<Vec<Finding>, Unsupported> {
        check(self, Repairs::None)
    }
}

fn check(shader: &Shader, repairs: Repairs) -> Result<Vec<Finding>, Unsupported> {
    let program = Program::new(shader, Reach::Certain)?;
    let mut findings = Vec::new();
    flags::check(&program, repairs, &mut findings);
    distance::check(&program, repairs, &mut findings);
    order::check(&program, &mut findings);
    lifetime::check(&program, &mut findings);
    form::check(&program, &mut findings);
    let last = program.code.len() - 1;
    if program.flow.is_reachable(last) && falls_through(&program.code[last]) {
        findings.push(Finding {
            fix: Some("needs end after it".into()),
            ..finding("no-end", last, "the wave runs past the last instruction")
        });
    }
    findings.sort_by_key(|finding| (finding.instruction, std::cmp::Reverse(finding.severity), finding.rule));
    findings.dedup_by_key(|finding| (finding.instruction, finding.rule));
    Ok(findings)
}

/// A finding with the severity that the table gives its rule.
fn finding(id: &'static str, instruction: usize, message: impl Into<String>) -> Finding {
    Finding::new(id, rule(id).map_or(Severity::Error, |rule| rule.severity), instruction, message)
}

fn fixed_by(finding: Finding, producer: Option<usize>, fix: impl Into<String>) -> Finding {
    Finding { producer, fix: Some(fix.into()), ..finding }
}

/// `(sy)`, `(ss)` or both.
fn flag_names(flags: Flags) -> String {
    [(Flags::SY, "(sy)"), (Flags::SS, "(ss)")].map(|(flag, name)| if flags.contains(flag) { name } else { "" }).concat()
}

fn more_nops(count: i32) -> String {
    format!("{count} more nop{}", if count == 1 { "" } else { "s" })
}
