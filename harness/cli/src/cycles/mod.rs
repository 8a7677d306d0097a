//! Shows where a shader's cycles went: beside its listing, on a timeline, in JSON, and as a trace.

mod margin;
mod timeline;
pub mod trace;

use serde_json::{Value, json};
use shadersim::gpu::ShaderReport;
use shadersim::timing::Timing;
use shadersim::{BoundShader, Family, Gpu, Stage};

/// A shader that has run.
pub struct Timed {
    gpu: Gpu,
    stage: Option<Stage>,
    /// Each instruction's text, and its line in the user's file or else in the disassembly.
    instructions: Vec<(usize, String)>,
    /// The lines of labels, each with the instruction that follows it.
    labels: Vec<(usize, String)>,
    timing: Timing,
}

impl Timed {
    /// `None` for a shader that was bound but never ran.
    pub fn of_report(report: &ShaderReport) -> Option<Self> {
        let timing = report.measured_timing()?.clone();
        Some(Self::new(&report.shader, timing))
    }

    pub fn new(shader: &BoundShader, mut timing: Timing) -> Self {
        let listing = shader.listing();
        let mut instructions = Vec::new();
        let mut labels = Vec::new();
        for (text, line) in listing.lines().iter().zip(1..) {
            let index = instructions.len();
            if listing.line_of(index) == Some(line) {
                instructions.push((shader.source_line(index).unwrap_or(line), text.clone()));
            } else if text.ends_with(':') {
                labels.push((index, text.clone()));
            }
        }
        timing.issues.resize(instructions.len(), Default::default());
        Self {
            gpu: shader.gpu(),
            stage: shader.stage(),
            instructions,
            labels,
            timing,
        }
    }

    /// `N cycles, N nop-cycles, ...`, as on shader-db's lines.
    pub fn counters(&self) -> String {
        counters_text(self.gpu, &self.timing)
    }

    /// What the family calls one run of a shader.
    fn runner(&self) -> &'static str {
        if self.gpu.family() == Family::Mali {
            "thread"
        } else {
            "wave"
        }
    }

    fn line(&self, instruction: usize) -> usize {
        self.instructions[instruction].0
    }

    /// The text of an instruction, or of the work that precedes the first.
    fn text(&self, instruction: Option<usize>) -> &str {
        instruction.map_or("texture prefetch", |index| {
            self.instructions[index].1.trim()
        })
    }

    pub fn to_json(&self) -> Value {
        let Timing {
            runs,
            issues,
            stalls,
            throughput,
            ..
        } = &self.timing;
        let instructions = self
            .instructions
            .iter()
            .zip(issues)
            .map(|((line, text), issue)| {
                json!({
                    "line": line,
                    "text": text.trim(),
                    "count": issue.count,
                    "cycles": issue.cycles,
                    "nop_cycles": issue.nop_cycles,
                })
            });
        let stalls = stalls.iter().map(|stall| {
            json!({
                "waiter": stall.waiter,
                "producer": stall.producer,
                "cause": stall.cause.name(),
                "cycles": stall.cycles,
            })
        });
        json!({
            "stage": self.stage,
            "runs": runs,
            "resident_waves": throughput.map(|throughput| throughput.resident_waves),
            "counters": Value::from_iter(self.timing.counters(self.gpu)),
            "instructions": Value::from_iter(instructions),
            "stalls": Value::from_iter(stalls),
        })
    }
}

/// `N cycles, N nop-cycles, ...`, as on shader-db's lines.
pub fn counters_text(gpu: Gpu, timing: &Timing) -> String {
    timing
        .counters(gpu)
        .iter()
        .map(|(name, value)| format!("{value} {name}"))
        .collect::<Vec<_>>()
        .join(", ")
}
