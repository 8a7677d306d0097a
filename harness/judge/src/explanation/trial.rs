//! Chooses the trial that shows a fault, and runs it again with a trace.

use shadersim::gpu::{Instruments, Port, Report};
use shadersim::trace::{Selection, Trace};
use shadersim_align::Focus;
use shadersim_backend::{Backend, Inputs, Replay, SetupError, Source, Trial, Workload};
use shadersim_glsl::script::{Command, Probe, Step};
use shadersim_glsl::{Program, Script, ShaderTest};

use crate::mismatch::{FailedProbe, WrongValue};
use crate::{Case, Difference, Judgement, Mismatch, Symptom};

/// One set of inputs on which a case goes wrong.
pub struct FailingTrial {
    script: Script,
    /// Where that shows.
    pub focus: Focus,
    /// Its place among the trials of its case, unless a mismatch names its inputs.
    pub index: Option<usize>,
}

impl FailingTrial {
    /// `None` if the judgement has no fault of the machine code.
    pub fn of(
        case: &Case,
        judgement: &Judgement,
        backend: &mut dyn Backend,
    ) -> Result<Option<Self>, SetupError> {
        if let Some(mismatch) = &judgement.mismatch {
            return Ok(Self::of_mismatch(&case.test, mismatch));
        }
        let symptoms = judgement.symptoms();
        let is_of_code =
            |symptom: &&Symptom| matches!(symptom, Symptom::Hazard { .. } | Symptom::EndlessShader);
        let Some(symptom) = symptoms.iter().find(is_of_code) else {
            return Ok(None);
        };
        let observation = &judgement.observation;
        let index = if observation.ending.is_finished() {
            let isolated = case.isolate(symptom, backend)?;
            isolated
                .and_then(|isolated| isolated.lone_trial)
                .unwrap_or(0)
        } else {
            observation.readings.len()
        };
        let trial = case.trials().get(index);
        Ok(trial.map(|trial| Self {
            script: trial.script.clone(),
            focus: Focus::Anywhere,
            index: Some(index),
        }))
    }

    pub(super) fn of_mismatch(test: &ShaderTest, mismatch: &Mismatch) -> Option<Self> {
        match &mismatch.difference {
            Difference::Value(value) => Some(Self {
                script: mismatch.script.clone()?,
                focus: focus_of_value(value),
                index: None,
            }),
            Difference::Probe(failed) => {
                let mut script = Script::parse(test).ok()?;
                let line_of = |step: &Step| step.location.map(|place| place.line);
                let end = script
                    .steps
                    .iter()
                    .position(|step| line_of(step) == failed.line)?;
                script.steps.truncate(end);
                script
                    .steps
                    .retain(|step| !matches!(step.command, Command::Probe(_)));
                Some(Self {
                    script,
                    focus: focus_of_probe(failed),
                    index: None,
                })
            }
            Difference::Runner(_) | Difference::Registers { .. } | Difference::Replay(_) => None,
        }
    }

    /// The report has the trace, even if the run does not end.
    pub fn trace(
        &self,
        test: &ShaderTest,
        program: &Program,
        backend: &mut dyn Backend,
    ) -> Result<Report, SetupError> {
        let selection = match self.focus {
            Focus::Pixel { pixel, .. } => Selection::Quad(pixel),
            _ => Selection::All,
        };
        // Nothing is read back, for which the driver might run shaders of its own.
        let trials = [Trial {
            script: self.script.clone(),
            reads: Vec::new(),
        }];
        let instruments = Instruments {
            trace: Some(Trace::of(selection)),
            ..Instruments::default()
        };
        let mut guide = Replay::with_instruments(&trials, instruments);
        Ok(backend
            .observe(Workload::Trials {
                test,
                program,
                inputs: Inputs::Guided(&mut guide),
            })?
            .report)
    }
}

fn focus_of_value(value: &WrongValue) -> Focus {
    let place = value.place;
    let pixel = place.position.map(|axis| axis as u32);
    match place.source {
        Source::Colour(target) => {
            let port = Port::Colour {
                target: target as u8,
                channel: (place.word % 4) as u8,
            };
            Focus::Pixel {
                pixel,
                port: Some(port),
            }
        }
        Source::Depth => Focus::Pixel {
            pixel,
            port: Some(Port::Depth),
        },
        Source::Image(_) => Focus::Texel(pixel),
        Source::Buffer(..) => Focus::Word {
            offset: 4 * place.word as u64,
            value: value.actual,
        },
    }
}

fn focus_of_probe(failed: &FailedProbe) -> Focus {
    match failed.probe {
        Probe::Colour { .. } | Probe::Integers { .. } => Focus::Pixel {
            pixel: failed.pixel.unwrap_or_default(),
            port: None,
        },
        Probe::Depth { x, y, .. } => Focus::Pixel {
            pixel: [x, y],
            port: Some(Port::Depth),
        },
        Probe::Word { offset, .. } => Focus::Word {
            offset: offset.into(),
            value: failed.found.first().copied(),
        },
    }
}
