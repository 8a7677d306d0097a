//! One shader in machine code, with where it came from.

use shadersim::log::Logged;
use shadersim::pasted::Piece;
use shadersim::{Finding, Shader};

use crate::arguments::ListingOptions;
use crate::verdict::{ShaderText, Status, Verdict};

/// The text that a shader's line numbers refer to.
enum Origin {
    Assembly(Piece),
    Log,
    /// The user has no text of it.
    Elsewhere,
}

pub struct Subject {
    pub shader: Shader,
    /// A pass that names it.
    pub verdict: Verdict,
    origin: Origin,
    /// What a check must assume, because bare code does not say.
    unstated: Vec<String>,
}

impl Subject {
    /// A shader of which the user has no text.
    pub fn new(path: &str, name: Option<String>, shader: Shader) -> Self {
        let verdict = Verdict { shader: name, stage: shader.stage(), ..Verdict::new(path, Some(shader.gpu())) };
        Self { shader, verdict, origin: Origin::Elsewhere, unstated: Vec::new() }
    }

    /// A shader of the user's log. If it is in doubt it cannot pass, but a hazard in it is still shown.
    pub(super) fn of_log(path: &str, Logged { name, shader, doubt }: Logged) -> Self {
        let mut subject = Self { origin: Origin::Log, ..Self::new(path, Some(name), shader) };
        if let Some(doubt) = doubt {
            subject.verdict = subject.verdict.concluding(Status::Error, doubt);
        }
        subject
    }

    /// A shader that was assembled from a piece of the user's file.
    pub(super) fn of_assembly(path: &str, piece: Piece, shader: Shader) -> Self {
        let subject = Self::new(path, piece.name.clone(), shader);
        Self { origin: Origin::Assembly(piece), ..subject }
    }

    /// Supplies what bare code does not say.
    pub(super) fn completed(mut self, options: &ListingOptions) -> Self {
        self.unstated = self.shader.complete(options.stage, options.early_preamble);
        self.verdict.stage = self.shader.stage();
        self
    }

    /// Whether it is assembly, whose directives can give it inputs to run on.
    pub fn is_assembly(&self) -> bool {
        matches!(self.origin, Origin::Assembly(_))
    }

    /// Its verdict after the static check, with any further findings, such as those of a run.
    pub fn judge(&self, further: &[Finding]) -> Verdict {
        let mut verdict = self.verdict.clone();
        verdict.assumed.extend_from_slice(&self.unstated);
        let (mut findings, verdict) = match self.shader.check() {
            Ok(findings) if findings.iter().any(|finding| finding.rule == "no-end") => {
                (findings, verdict.concluding(Status::Inconclusive, "it has no end, so it may be cut off"))
            }
            Ok(findings) => (findings, verdict),
            Err(what) => (Vec::new(), verdict.concluding(Status::Unsupported, what)),
        };
        findings.extend_from_slice(further);
        if findings.is_empty() {
            return verdict;
        }
        let listing = || ShaderText::listing_for(&self.shader, &findings);
        let text = match &self.origin {
            Origin::Assembly(piece) => ShaderText::of_source(&self.shader, piece),
            Origin::Log => ShaderText::of_log(&self.shader, &listing()),
            Origin::Elsewhere => ShaderText::of_listing(&listing()),
        };
        verdict.with_findings(findings.iter().map(|finding| text.place(finding, None)))
    }
}
