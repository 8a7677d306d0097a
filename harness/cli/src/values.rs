//! Shows what each instruction read and wrote in one lane.

use std::fmt::Write;

use serde_json::{Value, json};
use shadersim::BoundShader;
use shadersim::machine::observer::{Direction, Invocation};
use shadersim::trace::{LaneTrace, Step, Trace, Traced};

/// The traced lanes of a run.
pub struct Values<'a> {
    pub trace: &'a Trace,
    /// In the order in which the trace numbers them.
    pub shaders: Vec<&'a BoundShader>,
}

/// What a step read, or what it wrote. A place that several operations read counts once.
fn accesses(step: &Step, direction: Direction) -> Vec<&Traced> {
    let mut distinct: Vec<&Traced> = Vec::new();
    for traced in step
        .values
        .iter()
        .filter(|traced| traced.direction == direction)
    {
        if !distinct
            .iter()
            .any(|known| (known.place, known.value) == (traced.place, traced.value))
        {
            distinct.push(traced);
        }
    }
    distinct
}

impl Values<'_> {
    /// Each lane that ran, after its preamble.
    fn lanes(&self) -> Vec<&LaneTrace> {
        let own = self
            .trace
            .lanes
            .iter()
            .filter(|lane| lane.invocation != Invocation::Preamble);
        own.flat_map(|lane| self.trace.preamble_of(lane).into_iter().chain([lane]))
            .collect()
    }

    pub fn is_empty(&self) -> bool {
        self.lanes().is_empty()
    }

    pub fn to_text(&self) -> String {
        let mut text = String::new();
        for lane in self.lanes() {
            let shader = self.shaders[lane.shader];
            let listing = shader.listing();
            let instructions = Vec::from_iter(listing.instructions());
            let stage = shader
                .stage()
                .map(|stage| format!(" of the {} shader", stage.shader_db_name()));
            let _ = writeln!(
                text,
                "\nvalues{} for {}",
                stage.unwrap_or_default(),
                lane.invocation
            );
            for step in &lane.steps {
                let remark = if step.is_own {
                    ""
                } else {
                    "  ; in other lanes"
                };
                let _ = writeln!(
                    text,
                    "{:>6}  {}{remark}",
                    step.instruction,
                    instructions[step.instruction].trim()
                );
                for (verb, direction) in [("read ", Direction::Read), ("wrote", Direction::Write)] {
                    let held = |traced: &Traced| {
                        format!("{} = {}", traced.place, traced.place.show(traced.value))
                    };
                    let values = Vec::from_iter(accesses(step, direction).into_iter().map(held));
                    if !values.is_empty() {
                        let _ = writeln!(text, "            {verb} {}", values.join(", "));
                    }
                }
            }
        }
        if self.trace.is_cut() {
            text += "the trace ends here, at its greatest length\n";
        }
        text
    }

    pub fn to_json(&self) -> Value {
        let of_lane = |lane: &LaneTrace| {
            let shader = self.shaders[lane.shader];
            let listing = shader.listing();
            let instructions = Vec::from_iter(listing.instructions());
            let of_step = |step: &Step| {
                let index = step.instruction;
                let list = |direction| {
                    let held = |traced: &Traced| json!({ "place": traced.place.to_string(), "bits": traced.value });
                    Value::from_iter(accesses(step, direction).into_iter().map(held))
                };
                json!({
                    "index": index,
                    "line": shader.source_line(index).or(listing.line_of(index)),
                    "text": instructions[index].trim(),
                    "reads": list(Direction::Read),
                    "writes": list(Direction::Write),
                })
            };
            json!({ "stage": shader.stage(), "lane": lane.invocation.to_string(), "steps": Value::from_iter(lane.steps.iter().map(of_step)) })
        };
        self.lanes().into_iter().map(of_lane).collect()
    }
}
