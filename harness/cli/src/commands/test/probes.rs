//! Tests that their own probes judge, run on real Mesa by piglit's `shader_runner`.

use std::fs::{self, File};
use std::io::Write;
use std::os::fd::AsRawFd;
use std::path::Path;

use shadersim_fuzz::campaign::stable_hash;
use shadersim_fuzz::confirm_suspicions;
use shadersim_glsl::shader_test::{Requirement, SectionKind};
use shadersim_glsl::{Script, ShaderTest};
use shadersim_mesa::piglit::{self, Ending, Outcome};
use shadersim_mesa::{Emulation, Observed, Stop};

use super::Case;
use crate::compiler::Compiler;
use crate::failure::{Failure, Result};
use crate::guard::guarded;
use crate::verdict::{Status, Verdict};

/// How many of `shader_runner`'s lines a message carries.
const MESSAGE_LINES: usize = 6;

/// A batch ends after so many copies, each of which keeps a file open.
const MOST_COPIES: usize = 8;

/// A probe that is misspelled counts too, so that whoever runs the test refuses it.
fn is_probe(command: &str) -> bool {
    command
        .split_whitespace()
        .take(2)
        .any(|word| word.get(..5).is_some_and(|start| start.eq_ignore_ascii_case("probe")))
        && !command.starts_with("uniform")
}

fn runs_shaders(command: &str) -> bool {
    command.starts_with("compute") || command.split(' ').take(2).any(|word| word.ends_with("draw"))
}

/// Whether the test says what must come out, so that seeded inputs would miss its point.
pub(super) fn has_expectations(test: &ShaderTest) -> bool {
    test.commands().any(|command| is_probe(command) || command.starts_with("link error"))
}

/// Whether it has expectations, and no command that only shadersim knows.
pub(super) fn is_for_shader_runner(test: &ShaderTest) -> bool {
    // Our parser is asked only about tests that may have such a command.
    let may_be_own =
        test.commands().any(|command| ["state ", "noise ", "SHADERSIM_"].iter().any(|word| command.contains(word)))
            || test.section(&SectionKind::VertexData).is_some_and(|data| data.text.contains("gl_"));
    has_expectations(test) && !(may_be_own && Script::parse(test).is_ok_and(|script| !script.is_portable()))
}

/// Gives `emit` the verdict of each case, in order.
pub(super) fn run_on_mesa(
    compiler: &Compiler,
    mut cases: &[Case],
    emulation: &Emulation,
    emit: &mut dyn FnMut(Verdict, &Observed),
) -> Result<()> {
    while let Some(first) = cases.first() {
        if limits_memory(&first.test) {
            let why = "its rlimit leaves no room for the GPU's memory";
            emit(compiler.verdict(&first.test.name).concluding(Status::Skip, why), &Observed::default());
            cases = &cases[1..];
            continue;
        }
        let mut prepared = Vec::new();
        let mut copies = Vec::new();
        for case in cases.iter().take_while(|case| !limits_memory(&case.test)) {
            prepared.push(prepare(case, &mut copies)?);
            if copies.len() == MOST_COPIES {
                break;
            }
        }
        let mut tests = cases.iter().map(|case| &case.test);
        piglit::run(compiler.driver()?, &prepared, emulation, |mut outcome| {
            let Some(test) = tests.next() else { return };
            let verdict = compiler.verdict(&test.name);
            let verdict = match guarded(|| confirm_suspicions(&mut outcome.observed.report, test, compiler.gpu)) {
                Ok(()) => judge(verdict, test, &outcome),
                Err(bug) => verdict.concluding(Status::Error, bug),
            };
            emit(verdict, &outcome.observed);
        })?;
        cases = &cases[prepared.len()..];
    }
    Ok(())
}

fn limits_memory(test: &ShaderTest) -> bool {
    test.requirements().any(|requirement| matches!(requirement, Requirement::Other(line) if line.starts_with("rlimit")))
}

/// `shader_runner` reads neither standard input nor gzip nor UTF-16, so it may need a copy of what we read. That copy has
/// no name in any folder, so nothing is left of it however this process ends.
fn prepare(case: &Case, copies: &mut Vec<File>) -> Result<piglit::Case> {
    let mut test = case.test.clone();
    case.test.glsl_version().into_iter().for_each(|language| test.require_gl_es_for(language));
    let text = test.to_string();
    if case.path.is_file() && fs::read(&case.path).is_ok_and(|original| original == text.as_bytes()) {
        return Ok(piglit::Case::new(&case.path, &test)?);
    }
    let copy = tempfile::tempfile().and_then(|mut copy| copy.write_all(text.as_bytes()).map(|()| copy));
    let copy = copy.map_err(|error| Failure::Usage(format!("cannot write a temporary file: {error}")))?;
    let path = format!("/proc/{}/fd/{}", std::process::id(), copy.as_raw_fd());
    copies.push(copy);
    Ok(piglit::Case::new(Path::new(&path), &test)?)
}

fn judge(verdict: Verdict, test: &ShaderTest, Outcome { ending, printed, observed }: &Outcome) -> Verdict {
    let verdict = verdict.with_report(&observed.report);
    let said = |fallback: &str| {
        let lines: Vec<_> =
            printed.output.iter().chain(&printed.diagnostics).take(MESSAGE_LINES).map(String::as_str).collect();
        if lines.is_empty() { fallback.to_owned() } else { lines.join("\n") }
    };
    match ending {
        Ending::Passed if !test.commands().any(is_probe) => {
            verdict.concluding(Status::Inconclusive, "it has no probe, so nothing was compared")
        }
        // The driver clears and reads back with shaders of its own, which say nothing about the test's.
        Ending::Passed if observed.report.invocations() == 0 || !test.commands().any(runs_shaders) => {
            verdict.concluding(Status::Inconclusive, "its probes hold, but no shader ran")
        }
        Ending::Passed => verdict,
        Ending::Failed if printed.output.iter().any(|line| tells_of_wrong_value(line)) => {
            // Each line of a complaint tells the probe's place, or what it expected, or what it saw.
            let complaints = printed.output.iter().filter(|line| !line.starts_with("Test failure on line"));
            let wrong = complaints.map(|line| line.trim().to_owned()).collect::<Vec<_>>().join(" ");
            Verdict { wrong: vec![format!("probes: {:016x}", stable_hash(wrong.as_bytes()))], ..verdict }
                .concluding(Status::Mismatch, said(""))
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
