//! What became of one case, and the symptoms by which failures are told apart.

use std::collections::BTreeSet;
use std::fmt;

use shadersim::gpu::ShaderReport;
use shadersim::influence::Reach;
use shadersim::{Fault, Finding, Stage};
use shadersim_glsl::reference::Straying;

use crate::compare::Mismatch;
use crate::expectation::Samples;
use crate::subject::{Failure, Outcome};

/// Mnemonics that end a straight run of ir3 code.
const CONTROL_FLOW: [&str; 10] = ["br", "jump", "pred", "getone", "getlast", "shps", "shpe", "bany", "ball", "kill"];

/// What a subject did, and what the oracle says of it.
#[derive(Debug, Default)]
pub struct Judgement {
    /// What the subject did.
    pub outcome: Outcome,
    /// The place of the trial that was run, if the others were not.
    pub lone_trial: Option<usize>,
    /// The first wrong result.
    pub mismatch: Option<Mismatch>,
    /// Why finding nothing wrong would be no pass.
    pub doubt: Option<String>,
    /// Absent unless values were compared with an oracle's.
    pub samples: Option<Samples>,
    /// The samples in which another compiler gave other bits, if one was asked.
    pub changed: Option<usize>,
}

/// How a compiler's bug shows. It names no register, value or place, so reduction keeps it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Symptom {
    /// A broken rule. A compiler tracks hazards along edges with other code than within a block.
    #[allow(missing_docs)]
    Hazard { rule: &'static str, crosses_control_flow: bool },
    /// See [`Mismatch::what`].
    Mismatch(&'static str),
    /// The compiler's last words, without their numbers.
    Crash(String),
    /// The compiler did not finish.
    Hang,
    /// The code did not finish.
    EndlessShader,
}

impl fmt::Display for Symptom {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Hazard { rule, crosses_control_flow: false } => f.write_str(rule),
            Self::Hazard { rule, .. } => write!(f, "{rule} across control flow"),
            Self::Mismatch(what) => write!(f, "wrong {what}"),
            Self::Crash(words) => write!(f, "crash: {words}"),
            Self::Hang => f.write_str("the compiler hangs"),
            Self::EndlessShader => f.write_str("the shader never ends"),
        }
    }
}

impl Judgement {
    pub(crate) fn doubting(outcome: Outcome, doubt: String) -> Self {
        Self { outcome, doubt: Some(doubt), ..Self::default() }
    }

    /// For a program that may itself leave its arrays or loop for ever. Only what needs no run can be held against it.
    pub(crate) fn of_wild_program(mut outcome: Outcome, straying: Straying) -> Self {
        outcome.failure.take_if(|failure| {
            matches!(failure, Failure::Fault(Fault::Timeout(_) | Fault::OutOfBounds { .. } | Fault::ReadOnly { .. }))
        });
        for shader in &mut outcome.report.shaders {
            shader.findings.truncate(shader.static_findings);
        }
        Self::doubting(outcome, format!("on these inputs {straying}"))
    }

    /// Each distinct thing that is wrong. None hides another, since a shader can show two bugs.
    pub fn symptoms(&self) -> BTreeSet<Symptom> {
        let mut symptoms = BTreeSet::new();
        for shader in &self.outcome.report.shaders {
            for finding in shader.findings.iter().filter(|finding| finding.is_error()) {
                symptoms.insert(Symptom::Hazard {
                    rule: finding.rule,
                    crosses_control_flow: crosses_control_flow(shader, finding),
                });
            }
        }
        symptoms.extend(self.mismatch.as_ref().map(|mismatch| Symptom::Mismatch(mismatch.what)));
        symptoms.extend(match &self.outcome.failure {
            Some(Failure::Crash(words)) => Some(Symptom::Crash(without_numbers(words))),
            Some(Failure::Hang) => Some(Symptom::Hang),
            Some(Failure::Fault(Fault::Timeout(_))) => Some(Symptom::EndlessShader),
            Some(Failure::Fault(fault)) => {
                fault.rule().map(|rule| Symptom::Hazard { rule, crosses_control_flow: false })
            }
            _ => None,
        });
        symptoms
    }

    /// Whether everything ran, enough was compared, and nothing is wrong.
    pub fn is_pass(&self) -> bool {
        self.outcome.failure.is_none() && self.doubt.is_none() && self.symptoms().is_empty()
    }

    /// How many machine instructions ran with a live lane, and how many there are. Padding is left out, and so are
    /// the binning variants, which are checked but never run.
    pub fn executed(&self) -> (usize, usize) {
        let mut ran = 0;
        let mut all = 0;
        for shader in self.running_shaders() {
            for (text, &issued) in shader.listing.instructions().zip(&shader.issued) {
                ran += usize::from(issued > 0);
                all += usize::from(issued > 0 || text.trim() != "nop");
            }
        }
        (ran, all)
    }

    /// How much of the code has been seen to change a result.
    pub fn reach(&self) -> Reach {
        self.running_shaders().map(|shader| shader.reach).sum()
    }

    fn running_shaders(&self) -> impl Iterator<Item = &ShaderReport> {
        self.outcome.report.shaders.iter().filter(|shader| shader.stage != Stage::Binning)
    }
}

fn crosses_control_flow(shader: &ShaderReport, finding: &Finding) -> bool {
    let Some(producer) = finding.producer else { return false };
    let is_control_flow = |text: &str| {
        let mut unflagged = text.trim_start();
        while let Some((_, rest)) = unflagged.strip_prefix('(').and_then(|flagged| flagged.split_once(')')) {
            unflagged = rest.trim_start();
        }
        CONTROL_FLOW.iter().any(|mnemonic| unflagged.starts_with(mnemonic))
    };
    let mut between = shader.listing.instructions().take(finding.instruction).skip(producer + 1);
    producer > finding.instruction || between.any(is_control_flow)
}

/// One line in which every number, register or address is `N`. The name of an opcode, such as `f2i16`, stays.
fn without_numbers(words: &str) -> String {
    let is_name = |word: &str| {
        word.starts_with(char::is_alphabetic) && word.chars().filter(char::is_ascii_alphabetic).count() > 1
    };
    let is_number = |word: &str| word.contains(|c: char| c.is_ascii_digit()) && (word.contains('.') || !is_name(word));
    let general = |word: &str| if is_number(word) { "N".to_owned() } else { word.to_owned() };
    let mut words: Vec<_> = words.split_whitespace().map(general).collect();
    words.dedup();
    words.join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn two_crashes_that_differ_in_numbers_have_one_symptom() {
        let crash = |words: &str| {
            let outcome = Outcome { failure: Some(Failure::Crash(words.to_owned())), ..Outcome::default() };
            Judgement { outcome, ..Judgement::default() }.symptoms()
        };
        assert_eq!(crash("r3.x is\nlive at 0x10"), crash("r12.y is live at 0xf8"));
        assert_ne!(crash("no op f2fmp"), crash("no op i2imp"));
        assert_ne!(crash("r3.x is live"), crash("r3.x is dead"));
    }
}
