//! `shadersim reduce`.

use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::Args;
use shadersim_fuzz::{self as fuzz, Failing, Header, Oracle, Subjects, Symptom, reduce::main_lines};
use shadersim_glsl::ShaderTest;
use shadersim_mesa::Emulation;

use crate::arguments::{CompilerOptions, ExecutionOptions, GpuOption, parse_seconds};
use crate::evidence::Evidence;
use crate::failure::{Failure, Result};
use crate::files::{self, Kind};
use crate::input::{Input, InputPath};
use crate::output::tell;
use crate::plan::Plan;
use crate::verdict::Exit;

/// The header's field that says that a finding has been reduced.
pub const REDUCED: &str = "reduced";

#[derive(Args)]
pub struct Reduce {
    /// A .shader_test or GLSL that fails. A finding's header supplies the options
    file: PathBuf,
    /// Where to write the result, with its listing beside it [default: standard output]
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Stop after this long, with the smallest program so far
    #[arg(long, value_name = "SECONDS", default_value = "120", value_parser = parse_seconds)]
    time: Duration,
    #[command(flatten)]
    gpu: GpuOption,
    #[command(flatten)]
    compiler: CompilerOptions,
    /// What judges the results, as for `test` [default: reference]
    #[arg(long, value_name = "ORACLE")]
    against: Option<Oracle>,
    /// Chooses the inputs of a shader that has none
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    #[command(flatten)]
    execution: ExecutionOptions,
}

impl Reduce {
    pub fn run(self) -> Result<Exit> {
        let output = self.output.as_deref().unwrap_or(Path::new("-"));
        files::check_place(output, Kind::Finding)?;
        let (test, input) = read_test(&self.file)?;
        let plan = Plan::new(
            &test,
            (&self.gpu.or_stated_by(&input, &test), &self.compiler, &self.execution),
            self.against.as_ref(),
        )?;
        plan.assumed.iter().for_each(|assumption| tell(format_args!("assumed: {assumption}")));
        let emulation = Emulation { options: self.execution.run_options(), ..Emulation::default() };
        let mut subjects = Subjects::new(self.compiler.timeout, emulation);
        let summary = reduce_into(output, (&test, &plan), &mut subjects, self.seed, self.time, OtherSymptom::Reduce)?;
        tell(format_args!("{summary}"));
        Ok(Exit::Passed)
    }
}

pub fn read_test(path: &Path) -> Result<(ShaderTest, Input)> {
    let input = Input::read(InputPath::named(path))?;
    if !input.is_source() {
        return Err(input.unreadable("expected a .shader_test or GLSL").into());
    }
    Ok((input.test(None)?, input))
}

/// What to do with a test that fails, but not as its header says.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum OtherSymptom {
    Reduce,
    /// A campaign's finding must keep the cause under which it is counted.
    Refuse,
}

/// Reduces a failing test and saves it. Returns what was done, in words.
pub fn reduce_into(
    output: &Path,
    (test, plan): (&ShaderTest, &Plan),
    subjects: &mut Subjects,
    seed: u64,
    limit: Duration,
    other_symptom: OtherSymptom,
) -> Result<String> {
    let (setup, oracle) = (plan.setup.clone(), plan.oracle.clone().unwrap_or_default());
    let (case, judgement) = fuzz::judge(test, (subjects, &setup), &oracle, seed).map_err(|error| match error {
        fuzz::Error::Glsl(error) => Failure::from(Box::new(plan.verdict(&test.name).with_glsl_error(&error))),
        fuzz::Error::Setup(error) => error.into(),
    })?;
    // Of several symptoms, that for which the finding was saved is kept.
    let (symptoms, stated) = (judgement.symptoms(), Header::field(test, "cause").unwrap_or_default());
    let known = symptoms.iter().rfind(|symptom| stated.starts_with(&symptom.to_string()));
    if known.is_none() && other_symptom == OtherSymptom::Refuse {
        let why = "it does not fail in the same way again, so the compiler's output may depend on chance";
        return Err(Failure::Usage(format!("{}: {why}", test.name)));
    }
    // Otherwise a wrong value comes first: `check` shows a hazard as it is, but only reduction explains a mismatch.
    let wrong_value = symptoms.iter().find(|symptom| matches!(symptom, Symptom::Mismatch(_)));
    let (Some(case), Some(symptom)) = (case, known.or(wrong_value).or(symptoms.first()).cloned()) else {
        let status = plan.verdict(&test.name).with_judgement(&judgement).status.name();
        return Err(Failure::Usage(format!(
            "{}: there is no failure to keep: with {} on {}, against {oracle}, it is `{status}`",
            test.name, setup.compiler, setup.gpu
        )));
    };
    let cause = if known.is_some() { stated.to_owned() } else { symptom.to_string() };
    let Failing { case, judgement, setup, oracle, .. } =
        Failing { case, judgement, setup, oracle, symptom }.shrink(subjects, limit)?;
    let sizes = format!("from {} to {} lines of main", main_lines(test), main_lines(&case.test));
    let origin = Header::field(test, "origin").unwrap_or(&test.name).to_owned();
    let notes = vec![("cause", cause.clone()), ("origin", origin), (REDUCED, sizes.clone())];
    Evidence { case: &case, judgement: &judgement, setup: &setup, oracle: &oracle, notes }.save(output)?;
    let mut summary = format!("{cause}: reduced {sizes}");
    // A campaign has a finding for each of them.
    if other_symptom == OtherSymptom::Reduce {
        for lost in symptoms.difference(&judgement.symptoms()) {
            summary += &format!("\n{} has another fault, which the result does not show: {lost}", test.name);
        }
    }
    Ok(summary)
}
