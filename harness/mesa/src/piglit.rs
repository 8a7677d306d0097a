//! Runs `[test]` sections with piglit's own `shader_runner`, many to a process.
//!
//! `shader_runner` does not reset all of GL's state between tests. So a test that fails where an earlier one
//! may be to blame is run again at the head of a fresh process, and that second result is the one that counts.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};

use shadersim_glsl::ShaderTest;
use shadersim_glsl::shader_test::{Requirement, SectionKind};

use crate::bridge::{Emulation, Observed};
use crate::client::Printed;
use crate::driver::Driver;
use crate::error::{Context, Error, Result};
use crate::refusal::Refusal;
use crate::session::{Event, Session, Stop};

/// Commands whose effects `shader_runner` undoes before the next test.
const TIDY_COMMANDS: [&str; 10] =
    ["uniform ", "draw ", "probe ", "relative probe ", "clear", "ortho", "tolerance ", "link ", "compute ", "#"];
/// `shader_runner` prints this on both streams before each test of several.
const ANNOUNCEMENT: &str = "PIGLIT TEST: ";

/// A test as `shader_runner` needs it.
#[derive(Clone, Debug)]
pub struct Case {
    path: PathBuf,
    runner: &'static str,
    /// Whether the next test in its process could tell that it ran.
    leaves_traces: bool,
}

impl Case {
    /// The test that was read from this file.
    pub fn new(path: &Path, test: &ShaderTest) -> Result<Self> {
        let es_version = test.requirements().find_map(|requirement| match requirement {
            Requirement::Gl { es: true, version, .. } => Some(version),
            _ => None,
        });
        let runner = match es_version {
            None => "shader_runner",
            Some(..30) => "shader_runner_gles2",
            Some(_) => "shader_runner_gles3",
        };
        let script = test.section(&SectionKind::Test).map_or("", |section| &section.text);
        let commands = || script.lines().map(str::trim).filter(|line| !line.is_empty());
        let is_tidy = commands().all(|line| TIDY_COMMANDS.iter().any(|tidy| line.starts_with(tidy)));
        // A draw that no probe waits for is submitted during the next test.
        let ends_idle = commands().rfind(|line| !line.starts_with('#')).is_some_and(|line| line.contains("probe "));
        // An absolute path cannot be taken for an option.
        Ok(Self {
            path: std::path::absolute(path).at("resolve", path)?,
            runner,
            leaves_traces: !(is_tidy && ends_idle),
        })
    }
}

/// How a test ended.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Ending {
    /// Every probe held.
    Passed,
    /// A probe or another command failed.
    Failed,
    /// The driver does not meet the test's requirements.
    Skipped,
    /// Mesa made no machine code for one of its shaders. The probes mean nothing then.
    Refused(Refusal),
    /// `shader_runner` gave no result.
    Stopped(Stop),
}

/// What became of one test.
#[derive(Debug)]
pub struct Outcome {
    /// How it ended.
    pub ending: Ending,
    /// What `shader_runner` and Mesa printed.
    pub printed: Printed,
    /// What the emulator saw.
    pub observed: Observed,
}

impl Outcome {
    fn new(result: std::result::Result<Ending, Stop>, printed: Printed, observed: Observed) -> Self {
        let lines = &printed.diagnostics;
        let info_log =
            lines.iter().position(|line| line.starts_with("Failed to compile") || line.starts_with("Failed to link"));
        let ending = match (result, Refusal::of_back_end(lines), info_log) {
            (Err(stop), _, _) => Ending::Stopped(stop),
            (Ok(_), Some(refusal), _) => Ending::Refused(refusal),
            (Ok(Ending::Failed), None, Some(start)) => {
                Ending::Refused(Refusal::of_info_log(&lines[start..].join("\n")))
            }
            (Ok(ending), None, _) => ending,
        };
        Self { ending, printed, observed }
    }

    /// Whether it could have gone better at the head of a process.
    fn is_in_doubt(&self, after_traces: bool) -> bool {
        let has_hazard =
            self.observed.report.shaders.iter().flat_map(|shader| &shader.findings).any(|found| found.is_error());
        match self.ending {
            // A long-lived process can run out of memory or addresses.
            Ending::Stopped(Stop::Exited(_)) => true,
            Ending::Failed | Ending::Stopped(_) => after_traces,
            Ending::Passed | Ending::Skipped | Ending::Refused(_) => after_traces && has_hazard,
        }
    }
}

/// Runs tests, and gives each one's outcome to `deliver` in order.
pub fn run(driver: &Driver, mut cases: &[Case], emulation: &Emulation, mut deliver: impl FnMut(Outcome)) -> Result<()> {
    // Without this extension, which lima hides, `shader_runner` runs no more than one test.
    let driver = driver.clone().with_flags("MESA_EXTENSION_OVERRIDE", "+GL_ARB_framebuffer_object");
    while let Some(first) = cases.first() {
        // A recording must start from a fresh GPU.
        let most = if emulation.record { 1 } else { usize::MAX };
        let count = cases.iter().take(most).take_while(|case| case.runner == first.runner).count();
        cases = &cases[run_process(&driver, &cases[..count], emulation, &mut deliver)?..];
    }
    Ok(())
}

/// Runs one process, and returns how many of the tests it settled: at least one.
fn run_process(
    driver: &Driver,
    cases: &[Case],
    emulation: &Emulation,
    deliver: &mut impl FnMut(Outcome),
) -> Result<usize> {
    let mut command = driver.command(&driver.piglit_program(cases[0].runner)?)?;
    command.args(cases.iter().map(|case| &case.path)).args(["-auto", "-fbo", "-report-subtests"]);
    let mut session = Session::supervised(driver, command, Some(emulation), None)?;

    // Standard error can be ahead of standard output, so each of its lines waits with the number of its test.
    let (mut announced, mut diagnostics) = (0, VecDeque::new());
    for index in 0..cases.len() {
        let mut printed = Printed::default();
        let (result, process_goes_on) = loop {
            match session.next(None)? {
                Event::Output(line) => match parse_result(&line) {
                    Some((ending, is_subtest)) => break (Ok(ending), is_subtest),
                    None => printed.output.extend((!line.starts_with(ANNOUNCEMENT)).then_some(line)),
                },
                Event::Diagnostic(line) if line.starts_with(ANNOUNCEMENT) => announced += 1,
                Event::Diagnostic(line) => diagnostics.push_back((announced, line)),
                Event::Stopped(stop) => break (Err(stop), false),
                Event::Ready => {}
            }
        };
        let own = diagnostics.partition_point(|&(number, _)| number <= index + 1);
        printed.diagnostics.extend(diagnostics.drain(..own).map(|(_, line)| line));
        if let Some(line) = printed.diagnostics.iter().find(|line| is_start_up_failure(line)) {
            return Err(Error::Setup(format!("shader_runner does not start on {}: {line}", driver.description())));
        }
        let outcome = Outcome::new(result, printed, session.take_observed());
        if index > 0 && outcome.is_in_doubt(cases[..index].iter().any(|case| case.leaves_traces)) {
            return Ok(index);
        }
        // After a refusal `shader_runner` keeps the stages that did compile, and would link them into the next test.
        let is_fit_to_go_on = process_goes_on && !matches!(outcome.ending, Ending::Refused(_));
        deliver(outcome);
        if !is_fit_to_go_on {
            return Ok(index + 1);
        }
        session.begin_case();
    }
    Ok(cases.len())
}

/// Such a failure must not pass for a skip, nor for a crash of the compiler.
fn is_start_up_failure(line: &str) -> bool {
    ["error while loading shared libraries", "waffle_display_connect failed", "waffle_init failed"]
        .iter()
        .any(|words| line.contains(words))
}

/// Reads `PIGLIT: {"result": "pass" }` or `PIGLIT: {"subtest": {"NAME" : "pass"}}`, and says whether it is the latter.
fn parse_result(line: &str) -> Option<(Ending, bool)> {
    let json = line.strip_prefix("PIGLIT: {")?;
    let is_subtest = json.starts_with("\"subtest\"");
    // The name is not escaped, so this is not always JSON.
    let ending = match json.rsplit('"').nth(1).filter(|_| is_subtest || json.starts_with("\"result\""))? {
        // A probe marked `warn` is advice, which piglit does not count as a failure.
        "pass" | "warn" => Ending::Passed,
        "skip" => Ending::Skipped,
        _ => Ending::Failed,
    };
    Some((ending, is_subtest))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn results_are_read_whatever_the_tests_name() {
        assert_eq!(parse_result(r#"PIGLIT: {"result": "skip" }"#), Some((Ending::Skipped, false)));
        assert_eq!(parse_result(r#"PIGLIT: {"subtest": {"a "pass" b" : "fail"}}"#), Some((Ending::Failed, true)));
        assert_eq!(parse_result(r#"PIGLIT: {"result": "warn" }"#), Some((Ending::Passed, false)));
        assert_eq!(parse_result(r#"PIGLIT: {"enumerate subtests": ["pass"]}"#), None);
    }

    #[test]
    fn a_test_that_passes_with_its_draw_dropped_is_no_pass() {
        let printed = Printed { diagnostics: vec!["gpir: too many".to_owned()], ..Printed::default() };
        let outcome = Outcome::new(Ok(Ending::Passed), printed, Observed::default());
        assert_eq!(outcome.ending, Ending::Refused(Refusal::Lacks("gpir: too many".to_owned())));
    }

    #[test]
    fn textures_and_unprobed_draws_leave_traces() {
        let leaves_traces = |script: &str| {
            let test = ShaderTest::parse("t", &format!("[require]\n[test]\n{script}")).unwrap();
            Case::new(Path::new("t"), &test).unwrap().leaves_traces
        };
        assert!(!leaves_traces("draw rect 0 0 1 1\nprobe all rgb 0 1 0\n# the end\n"));
        assert!(leaves_traces("draw rect 0 0 1 1\n"));
        assert!(leaves_traces("texture rgbw 0 (8, 8)\ndraw rect 0 0 1 1\nprobe all rgb 0 1 0\n"));
    }
}
