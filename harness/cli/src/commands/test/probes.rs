//! Tests that their own probes judge, run on real Mesa by piglit's `shader_runner`.

use std::fs;
use std::path::Path;

use shadersim_glsl::ShaderTest;
use shadersim_glsl::shader_test::{Requirement, SectionKind};
use shadersim_mesa::piglit::{self, Ending, Outcome};
use shadersim_mesa::{Emulation, Observed, Stop};

use super::Case;
use crate::compiler::Compiler;
use crate::failure::{Failure, Result};
use crate::files;
use crate::verdict::{Status, Verdict};

/// How many of `shader_runner`'s lines a message carries.
const MESSAGE_LINES: usize = 6;

fn commands(test: &ShaderTest) -> impl Iterator<Item = &str> {
    test.section(&SectionKind::Test).into_iter().flat_map(|section| section.text.lines().map(str::trim))
}

fn is_probe(command: &str) -> bool {
    command.starts_with("probe ") || command.starts_with("relative probe ")
}

fn runs_shaders(command: &str) -> bool {
    command.starts_with("compute") || command.split(' ').take(2).any(|word| word.ends_with("draw"))
}

/// Whether the test says what must come out, so that seeded inputs would miss its point.
pub(super) fn has_expectations(test: &ShaderTest) -> bool {
    commands(test).any(|command| is_probe(command) || command.starts_with("link error"))
}

/// Gives `emit` the verdict of each case, in order.
pub(super) fn run_on_mesa(
    compiler: &Compiler,
    cases: &[Case],
    emulation: &Emulation,
    emit: &mut dyn FnMut(Verdict, &Observed),
) -> Result<()> {
    // shader_runner reads neither standard input nor gzip nor UTF-16, so it gets a copy of what we read.
    let folder =
        tempfile::tempdir().map_err(|error| Failure::Usage(format!("cannot make a temporary folder: {error}")))?;
    for group in cases.chunk_by(|one, other| limits_memory(&one.test) == limits_memory(&other.test)) {
        if limits_memory(&group[0].test) {
            let skip = |case: &Case| {
                compiler
                    .verdict(&case.test.name)
                    .concluding(Status::Skip, "its rlimit leaves no room for the GPU's memory")
            };
            group.iter().for_each(|case| emit(skip(case), &Observed::default()));
            continue;
        }
        let prepared = group
            .iter()
            .enumerate()
            .map(|(index, case)| prepare(case, &folder.path().join(format!("{index}.shader_test"))));
        let mut tests = group.iter().map(|case| &case.test);
        piglit::run(compiler.driver()?, &prepared.collect::<Result<Vec<_>>>()?, emulation, |outcome| {
            if let Some(test) = tests.next() {
                emit(judge(compiler.verdict(&test.name), test, &outcome), &outcome.observed);
            }
        })?;
    }
    Ok(())
}

fn limits_memory(test: &ShaderTest) -> bool {
    test.requirements().any(|requirement| matches!(requirement, Requirement::Other(line) if line.starts_with("rlimit")))
}

fn prepare(case: &Case, copy: &Path) -> Result<piglit::Case> {
    let mut test = case.test.clone();
    case.test.glsl_version().into_iter().for_each(|language| test.require_gl_es_for(language));
    let text = test.to_string();
    if case.path.is_file() && fs::read(&case.path).is_ok_and(|original| original == text.as_bytes()) {
        return Ok(piglit::Case::new(&case.path, &test)?);
    }
    files::write(copy, |file| file.write_all(text.as_bytes()))?;
    Ok(piglit::Case::new(copy, &test)?)
}

fn judge(verdict: Verdict, test: &ShaderTest, Outcome { ending, printed, observed }: &Outcome) -> Verdict {
    let verdict = verdict.with_report(&observed.report);
    let said = |fallback: &str| {
        let lines: Vec<_> =
            printed.output.iter().chain(&printed.diagnostics).take(MESSAGE_LINES).map(String::as_str).collect();
        if lines.is_empty() { fallback.to_owned() } else { lines.join("\n") }
    };
    match ending {
        Ending::Passed if !commands(test).any(is_probe) => {
            verdict.concluding(Status::Inconclusive, "it has no probe, so nothing was compared")
        }
        // The driver clears and reads back with shaders of its own, which say nothing about the test's.
        Ending::Passed if observed.report.invocations() == 0 || !commands(test).any(runs_shaders) => {
            verdict.concluding(Status::Inconclusive, "its probes hold, but no shader ran")
        }
        Ending::Passed => verdict,
        Ending::Failed if printed.output.iter().any(|line| tells_of_wrong_value(line)) => {
            verdict.concluding(Status::Mismatch, said(""))
        }
        Ending::Failed => {
            verdict.concluding(Status::Error, format!("shader_runner cannot run it: {}", said("it gives no reason")))
        }
        Ending::Skipped => verdict.concluding(Status::Skip, said("the driver does not meet its requirements")),
        Ending::Refused(refusal) => verdict.with_refusal(refusal),
        // Its own assertions guard against malformed tests. They are no crash of the compiler.
        Ending::Stopped(Stop::Exited(_)) if printed.diagnostics.iter().any(|line| line.contains("shader_runner.c")) => {
            verdict.concluding(Status::Error, format!("shader_runner cannot run it: {}", said("")))
        }
        Ending::Stopped(stop) => verdict.with_stop(stop, &printed.diagnostics),
    }
}

fn tells_of_wrong_value(line: &str) -> bool {
    line.starts_with("Probe ") || line.contains(" test failed") || line.contains("link error expected")
}
