//! Runs `[test]` sections with piglit's own `shader_runner`, many to a process.
//!
//! A test must have the verdict that it has alone, but `shader_runner` resets only some of GL's state between tests.
//! So a test joins a process only if it sets anew all that the earlier ones have left. And unless it then plainly passes
//! or is plainly not for this driver, it runs again at the head of a fresh process, and that result counts.

use std::collections::{BTreeSet, VecDeque};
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
const TIDY_COMMANDS: [&str; 21] = [
    "uniform ",
    "draw ",
    "probe ",
    "relative probe ",
    "clear",
    "ortho",
    "frustum ",
    "tolerance ",
    "link ",
    "compute ",
    "memory barrier ",
    "shade model ",
    "patch parameter ",
    "clip plane ",
    "enable GL_CLIP_",
    "disable GL_CLIP_",
    "enable GL_DEPTH_TEST",
    "disable GL_DEPTH_TEST",
    "enable GL_PROGRAM_POINT_SIZE",
    "enable GL_VERTEX_PROGRAM_TWO_SIDE",
    "disable GL_VERTEX_PROGRAM_TWO_SIDE",
];
/// Words in a requirement or in a section's name that switch `shader_runner` to a mode which it never leaves.
const LASTING_MODES: [&str; 5] = ["spirv", "sso", "separable", "include", "shader_cache"];
/// `shader_runner` prints this on both streams before each test of several.
const ANNOUNCEMENT: &str = "PIGLIT TEST: ";

/// A test as `shader_runner` needs it.
#[derive(Clone, Debug)]
pub struct Case {
    path: PathBuf,
    runner: &'static str,
    /// The commands whose effects outlast it, without their sizes and colours.
    leaves: BTreeSet<String>,
    /// Those of them that it gives before anything could depend on an earlier test's.
    renews: BTreeSet<String>,
    /// Whether it needs a process to itself.
    is_solitary: bool,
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
        let commands: Vec<_> = test.commands().collect();
        let first_run = commands.iter().position(|line| line.starts_with("draw") || line.starts_with("compute"));
        let mut leaves = BTreeSet::new();
        let mut renews = BTreeSet::new();
        for (index, line) in
            commands.iter().enumerate().filter(|(_, line)| !TIDY_COMMANDS.iter().any(|tidy| line.starts_with(tidy)))
        {
            let trace = line.split('(').next().unwrap_or(line).to_owned();
            // The window is bound again for each test, and only the size of another framebuffer lingers.
            if first_run.is_none_or(|first| index < first) || line.starts_with("fb ") {
                renews.insert(trace.clone());
            }
            leaves.insert(trace);
        }
        // A draw that no probe waits for would be submitted during the next test.
        let ends_idle = commands.last().is_some_and(|line| line.contains("probe "));
        // An absolute path cannot be taken for an option.
        let path = std::path::absolute(path).at("resolve", path)?;
        Ok(Self { path, runner, leaves, renews, is_solitary: !ends_idle || switches_mode(test) })
    }
}

fn switches_mode(test: &ShaderTest) -> bool {
    let is_mode = |words: &str| LASTING_MODES.iter().any(|mode| words.to_ascii_lowercase().contains(mode));
    test.requirements().any(|requirement| matches!(requirement, Requirement::Other(line) if is_mode(&line)))
        || test.sections.iter().any(|section| matches!(&section.kind, SectionKind::Other(name) if is_mode(name)))
}

/// How many of these tests, from the first, can share a process.
fn sharing(cases: &[Case]) -> usize {
    let can_follow = |pair: &&[Case]| {
        let [earlier, later] = pair else { return false };
        // What a test renews it also leaves, so the test before it stands for all earlier ones.
        earlier.runner == later.runner
            && !earlier.is_solitary
            && !later.is_solitary
            && earlier.leaves.is_subset(&later.renews)
    };
    1 + cases.windows(2).take_while(can_follow).count()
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

    /// Whether it may have come out so because of the tests before it.
    fn is_in_doubt(&self, process_goes_on: bool) -> bool {
        let mut findings = self.observed.report.shaders.iter().flat_map(|shader| &shader.findings);
        match self.ending {
            Ending::Passed => findings.any(|finding| finding.is_error()),
            // A skip that ends the process comes from a GL function that is missing, which may be one for tidying up.
            Ending::Skipped => !process_goes_on,
            Ending::Failed | Ending::Refused(_) | Ending::Stopped(_) => true,
        }
    }
}

/// Runs tests, and gives each one's outcome to `deliver` in order.
pub fn run(driver: &Driver, mut cases: &[Case], emulation: &Emulation, mut deliver: impl FnMut(Outcome)) -> Result<()> {
    // Without this extension, which lima hides, `shader_runner` runs no more than one test.
    let driver = driver.clone().with_flags("MESA_EXTENSION_OVERRIDE", "+GL_ARB_framebuffer_object");
    while !cases.is_empty() {
        // A recording must start from a fresh GPU.
        let count = if emulation.record { 1 } else { sharing(cases) };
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
    command.args(cases.iter().map(|case| &case.path));
    // Given one test, `shader_runner` would not clear the window first. The second copy is never waited for.
    if let [only] = cases
        && !only.is_solitary
    {
        command.arg(&only.path);
    }
    command.args(["-auto", "-fbo", "-report-subtests"]);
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
        if index > 0 && outcome.is_in_doubt(process_goes_on) {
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
    fn a_test_shares_a_process_only_if_it_cannot_tell() {
        let case = |require: &str, before: &str, after: &str| {
            let text = format!("[require]\n{require}\n[test]\n{before}\ndraw rect 0 0 1 1\n{after}\n# the end\n");
            Case::new(Path::new("t"), &ShaderTest::parse("t", &text).unwrap()).unwrap()
        };
        let probe = "probe all rgb 0 1 0";
        let plain = case("", "", probe);
        let textured = case("", "texture rgbw 0 (8, 8)", probe);
        let textured_late = case("", "", &format!("texture rgbw 0 (4, 4)\n{probe}"));
        let pairs = [
            (&plain, &textured, 2),
            (&textured_late, &textured, 2),
            (&textured, &plain, 1),
            (&textured, &textured_late, 1),
            (&case("", "", ""), &plain, 1),
            (&case("SPIRV YES", "", probe), &plain, 1),
        ];
        for (earlier, later, count) in pairs {
            assert_eq!(sharing(&[earlier.clone(), later.clone()]), count, "{earlier:?}, then {later:?}");
        }
    }
}
