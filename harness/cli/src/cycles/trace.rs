//! Chrome's trace event format, which Perfetto opens. A cycle is written as a microsecond.

use std::io::{self, Write};

use serde_json::{Value, json};
use shadersim::timing::{Activity, Span};

use super::Timed;

/// Writes each shader as a process. Each of its waves has a track for what it issues, and more for
/// its work in flight.
pub fn write(file: &mut dyn Write, shaders: &[Timed]) -> io::Result<()> {
    let mut separator = "{\"traceEvents\":[";
    let mut tracks = 0;
    let mut emit =
        |event: Value| write!(file, "{}\n{event}", std::mem::replace(&mut separator, ","));
    for (process, shader) in (1..).zip(shaders) {
        let name = shader
            .stage
            .map_or("shader", |stage| stage.shader_db_name());
        emit(json!({"ph": "M", "name": "process_name", "pid": process, "args": {"name": name}}))?;
        for (wave, spans) in shader.timing.traces.iter().enumerate() {
            let mut own = Tracks::default();
            for span in spans {
                emit(shader.event(span, process, tracks + own.place(span)))?;
            }
            for (unit, _) in &own.0 {
                tracks += 1;
                let name = format!("{} {wave} {unit}", shader.runner());
                emit(json!({
                    "ph": "M",
                    "name": "thread_name",
                    "pid": process,
                    "tid": tracks,
                    "args": {"name": name},
                }))?;
            }
        }
    }
    writeln!(file, "{}\n]}}", separator.trim_start_matches(','))
}

/// The name of each track, and when its last span ends. The spans of one track must not overlap.
#[derive(Default)]
struct Tracks(Vec<(&'static str, u64)>);

impl Tracks {
    /// Returns the span's track, counting from 1.
    fn place(&mut self, span: &Span) -> usize {
        let name = if let Activity::InFlight(unit) = span.activity {
            unit
        } else {
            "issue"
        };
        let free = self
            .0
            .iter()
            .position(|&(own, end)| own == name && end <= span.cycles.start);
        let track = free.unwrap_or(self.0.len());
        self.0.resize(self.0.len().max(track + 1), (name, 0));
        self.0[track].1 = span.cycles.end;
        track + 1
    }
}

impl Timed {
    fn event(&self, span: &Span, process: usize, track: usize) -> Value {
        let text = self.text(span.instruction);
        let mut details =
            json!({"instruction": text, "line": span.instruction.map(|index| self.line(index))});
        let (name, category) = match span.activity {
            Activity::Stall(cause, producer) => {
                details["producer_line"] = producer.map(|index| self.line(index)).into();
                (format!("{} stall", cause.name()), "stall")
            }
            Activity::Issue => (text.to_owned(), "issue"),
            Activity::Idle => ("nop".to_owned(), "nop"),
            Activity::InFlight(unit) => (text.to_owned(), unit),
        };
        let start = span.cycles.start;
        let length = span.cycles.end - span.cycles.start;
        json!({
            "ph": "X",
            "name": name,
            "cat": category,
            "pid": process,
            "tid": track,
            "ts": start,
            "dur": length,
            "args": details,
        })
    }
}
