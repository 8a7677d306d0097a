//! One shader in machine code, with where it came from.

use shadersim::log::Logged;
use shadersim::{Family, Finding, Gpu, InputError, Shader, ir3, pasted};

use super::kind::{Input, Kind};
use crate::arguments::ListingOptions;
use crate::verdict::{ShaderText, Status, Verdict};

/// The text that a shader's line numbers refer to.
enum Origin {
    Assembly(String),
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

    /// The one shader of a file of assembly or machine code. `is_assumed` tells whether the GPU is.
    pub(super) fn of_bare(input: &Input, gpu: Gpu, is_assumed: bool) -> Result<Self, InputError> {
        let of = |shader| Self::new(&input.path.name(), None, shader);
        if input.kind == Kind::MachineCode {
            return Shader::decode(gpu, &input.content).map(of);
        }
        let assemble = |text: &str| {
            // The two assembly languages share no instruction, so the text itself can name the Mali.
            let as_mali = || is_assumed.then(|| Shader::assemble(Family::Mali.into(), text).ok()).flatten();
            Shader::assemble(gpu, text).or_else(|error| as_mali().ok_or(error))
        };
        // Text that is right as it stands is never reinterpreted.
        let mut source = input.content.text().into_owned();
        let shader = assemble(&source).or_else(|_| {
            source = pasted::unwrap(&source, ir3::start_of_end, ir3::looks_like_code);
            assemble(&source)
        })?;
        Ok(Self { origin: Origin::Assembly(source), ..of(shader) })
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
            Origin::Assembly(source) => ShaderText::of_source(&self.shader, source),
            Origin::Log => ShaderText::of_log(&self.shader, &listing()),
            Origin::Elsewhere => ShaderText::of_listing(&listing()),
        };
        verdict.with_findings(findings.iter().map(|finding| text.place(finding, None)))
    }
}
