//! `shadersim run`.

use std::fmt::Write as _;
use std::io::{self, Write};
use std::path::PathBuf;

use clap::Args;
use indicatif::ProgressBar;
use serde_json::json;
use shadersim::gpu::Instruments;
use shadersim::trace::{Selection, Trace};
use shadersim::{BoundShader, Output, RunOptions, Value};
use shadersim_input::{Input, InputPath, Kind, Label, single_shader};
use shadersim_judge::{Exit, Failure, Result, Verdict, code, files};

use crate::arguments::{ExecutionOptions, Format, ListingOptions, OutputOptions};
use crate::cycles::{Timed, trace};
use crate::output::Reporter;
use crate::values::Values;

const VALUES_IN_A_ROW: usize = 8;

#[derive(Args)]
pub struct Run {
    /// Assembly with @ directives, machine code or a recording; - for standard input
    file: PathBuf,
    #[command(flatten)]
    listing: ListingOptions,
    #[command(flatten)]
    execution: ExecutionOptions,
    #[command(flatten)]
    output: OutputOptions,
    /// Save a recording's last render target
    #[arg(long, value_name = "FILE")]
    png: Option<PathBuf>,
    /// Also print what the first wave does in each of its first cycles
    #[arg(long, value_name = "CYCLES", num_args = 0..=1, require_equals = true, default_missing_value = "400")]
    timeline: Option<u64>,
    /// Also print what each instruction read and wrote, in one lane
    #[arg(long, value_name = "LANE", num_args = 0..=1, require_equals = true, default_missing_value = "0")]
    values: Option<usize>,
    /// Save the first waves as a trace that Perfetto opens
    #[arg(long, value_name = "FILE")]
    trace: Option<PathBuf>,
}

struct Results {
    verdict: Verdict,
    /// What was computed, or where a recording comes from.
    text: String,
    shaders: Vec<Timed>,
    /// What `--values` prints.
    values: String,
}

impl Run {
    pub fn run(self) -> Result<Exit> {
        let input = Input::read(InputPath::named(&self.file))?;
        let mut options = self.execution.run_options();
        options.timing = true;
        let Results {
            verdict,
            mut text,
            shaders,
            values,
        } = if input.kind == Kind::Recording {
            self.replay(&input, &options)
        } else {
            self.execute(&input, &options)
        }?;
        if let Some(path) = &self.trace {
            files::write(path, files::Kind::Trace, |file| {
                trace::write(file, &shaders)
            })?;
        }
        if self.output.format == Format::Text {
            for shader in &shaders {
                let _ = write!(text, "\n{}", shader.annotated_listing());
                text.extend(
                    self.timeline
                        .map(|cycles| format!("\n{}", shader.timeline(cycles))),
                );
            }
            text += &values;
            io::stdout().write_all(text.trim_start_matches('\n').as_bytes())?;
        }
        let verdict =
            verdict.with_detail("timing", Vec::from_iter(shaders.iter().map(Timed::to_json)));
        let mut reporter = Reporter::new(self.output, ProgressBar::hidden());
        reporter.report(&verdict.into_record())?;
        Ok(reporter.finish()?)
    }

    fn execute(&self, input: &Input, options: &RunOptions) -> Result<Results> {
        if self.png.is_some() {
            return Err(Failure::Usage(
                "--png needs a recording: one shader alone has no render target".to_owned(),
            ));
        }
        let listed = single_shader(input, &self.listing.hints())?;
        let mut trace = self.lane_trace();
        let run = match &mut trace {
            Some(trace) => listed.shader.run_traced(options, trace),
            None => listed.shader.run(options),
        };
        let mut outputs = serde_json::Map::new();
        for output in &run.outputs {
            outputs.insert(
                output.name.clone(),
                output.values.iter().map(to_json).collect(),
            );
        }
        let mut verdict = code::of_run(&listed, &run).with_detail("outputs", outputs);
        let values = self.show_values(trace.as_ref(), vec![&listed.shader], &mut verdict)?;
        let shaders = Vec::from_iter(run.timing.map(|timing| Timed::new(&listed.shader, timing)));
        Ok(Results {
            verdict,
            text: run.outputs.iter().map(to_text).collect(),
            shaders,
            values,
        })
    }

    fn replay(&self, input: &Input, options: &RunOptions) -> Result<Results> {
        let recording = input.recording()?;
        if self
            .listing
            .gpu
            .request()
            .named()?
            .is_some_and(|gpu| gpu != recording.gpu())
        {
            return Err(input
                .unreadable(format!(
                    "it was recorded for {}, not for --gpu",
                    recording.gpu()
                ))
                .into());
        }
        let replay = recording
            .replay_with(
                options,
                Instruments {
                    trace: self.lane_trace(),
                    ..Instruments::default()
                },
            )
            .map_err(|error| input.unreadable(error))?;
        if let Some(path) = &self.png {
            crate::observed::write_png(path, replay.target.as_ref())?;
        }

        let mut text = format!(
            "recorded for {} from {}\n",
            recording.gpu(),
            recording.origin().escape_debug()
        );
        for shader in &replay.report.shaders {
            let stage = shader.stage.shader_db_name();
            let invocations = shader.invocations;
            let cycles = shader.cycles;
            let _ = writeln!(
                text,
                "{stage} shader: {invocations} invocations, {cycles} cycles"
            );
        }
        let mut verdict = code::of_replay(
            Label::new(&input.path.name(), Some(recording.gpu())),
            &replay,
        );
        let bound = replay
            .report
            .shaders
            .iter()
            .map(|report| &report.shader)
            .collect();
        let values = self.show_values(replay.report.trace.as_ref(), bound, &mut verdict)?;
        let shaders = replay.report.shaders.iter().filter_map(Timed::of_report);
        Ok(Results {
            verdict,
            text,
            shaders: shaders.collect(),
            values,
        })
    }

    fn lane_trace(&self) -> Option<Trace> {
        self.values.map(|lane| Trace::of(Selection::Nth(lane)))
    }

    /// Returns the text of a lane's values, or adds them to the verdict.
    fn show_values(
        &self,
        trace: Option<&Trace>,
        shaders: Vec<&BoundShader>,
        verdict: &mut Verdict,
    ) -> Result<String> {
        let Some(values) = trace.map(|trace| Values { trace, shaders }) else {
            return Ok(String::new());
        };
        if values.is_empty() && verdict.ending.is_finished() {
            let lane = self.values.unwrap_or_default();
            return Err(Failure::Usage(format!(
                "--values: no lane {lane} has run; lanes count from 0"
            )));
        }
        if self.output.format == Format::Text {
            return Ok(values.to_text());
        }
        verdict
            .details
            .insert("values".to_owned(), values.to_json());
        Ok(String::new())
    }
}

/// JSON has no number for infinity or NaN, so those are strings, as poison is.
fn to_json(value: &Value) -> serde_json::Value {
    match *value {
        Value::Word(word) => json!(word),
        Value::Float(float) if float.is_finite() => json!(float),
        other => json!(other.to_string()),
    }
}

fn to_text(output: &Output) -> String {
    let Output { name, values, .. } = output;
    let row = |values: &[Value]| {
        values
            .iter()
            .map(Value::to_string)
            .collect::<Vec<_>>()
            .join(" ")
    };
    if values.len() <= VALUES_IN_A_ROW {
        return format!("{name}: {}\n", row(values));
    }
    let rows = values
        .chunks(VALUES_IN_A_ROW)
        .zip((0..).step_by(VALUES_IN_A_ROW));
    rows.map(|(values, first)| format!("{name}[{first}]: {}\n", row(values)))
        .collect()
}
