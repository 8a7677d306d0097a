//! What the emulator's reports, its faults and Mesa's ways of failing mean for a verdict.

use std::os::unix::process::ExitStatusExt;

use shadersim::gpu::Report;
use shadersim::{Fault, coverage};
use shadersim_glsl::ErrorKind;
use shadersim_mesa::{Refusal, Stop, last_words};

use super::{PlacedFinding, ShaderText, Status, Verdict};

impl Verdict {
    /// Adds the findings of every shader that a device bound.
    pub fn with_report(self, report: &Report) -> Self {
        if report.shaders.is_empty() {
            return self;
        }
        let shaders = report.shaders.iter().filter(|shader| !shader.findings.is_empty());
        let findings = shaders.flat_map(|shader| {
            let text = ShaderText::of_listing(&shader.listing);
            shader.findings.iter().map(move |finding| text.place(finding, Some(shader.stage)))
        });
        let cycles: u64 = report.shaders.iter().map(|shader| shader.cycles).sum();
        let opcodes = self.gpu.map(|gpu| coverage::issued(gpu, &report.shaders)).unwrap_or_default();
        self.with_findings(findings).with_detail("cycles", cycles).with_detail("opcodes", Vec::from_iter(opcodes))
    }

    pub fn with_fault(self, fault: &Fault) -> Self {
        match (fault, fault.rule()) {
            (Fault::Timeout(_), _) => self.concluding(Status::Timeout, fault),
            (_, Some(rule)) => self.with_findings([PlacedFinding::nowhere(rule, fault.to_string())]),
            _ => self.concluding(Status::Unsupported, fault),
        }
    }

    pub fn with_glsl_error(self, error: &shadersim_glsl::Error) -> Self {
        let place = error.location.map(|place| format!("line {}, column {}: ", place.line, place.column));
        let status = if error.kind == ErrorKind::Unsupported { Status::Unsupported } else { Status::Error };
        self.concluding(status, place.unwrap_or_default() + &error.message)
    }

    pub fn with_refusal(self, refusal: &Refusal) -> Self {
        match refusal {
            Refusal::Lacks(message) => self.concluding(Status::Skip, message),
            Refusal::Broken(message) => self.concluding(Status::Crash, message),
            Refusal::Invalid(message) => self.concluding(Status::Error, format!("Mesa rejects the shader: {message}")),
        }
    }

    /// For a Mesa process that gave no result. `diagnostics` is its standard error.
    pub fn with_stop(self, stop: &Stop, diagnostics: &[String]) -> Self {
        match stop {
            Stop::Fault(fault) => self.with_fault(fault),
            Stop::TimedOut => self.concluding(Status::Timeout, "Mesa did not finish within --timeout"),
            Stop::Exited(status) => {
                let how = if status.signal().is_some() { "crashed" } else { "ended early" };
                self.concluding(Status::Crash, format!("Mesa {how} ({status})\n{}", last_words(diagnostics)).trim_end())
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_access_outside_every_buffer_is_a_hazard_that_nothing_hides() {
        let verdict = Verdict::new("a", None).with_fault(&Fault::OutOfBounds { address: 16, size: 4 });
        let verdict = verdict.with_refusal(&Refusal::Lacks("a feature".to_owned()));
        assert_eq!((verdict.status, verdict.findings[0].rule), (Status::Hazard, "out-of-bounds"));
    }
}
