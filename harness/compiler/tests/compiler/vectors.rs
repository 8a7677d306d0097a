//! Runs `shaders/` and `test-vectors/compiler/` under every setting, and holds all results to the
//! reference.

use std::path::{Path, PathBuf};

use shadersim::RunOptions;
use shadersim_compiler::driver::Driver;
use shadersim_compiler::{Options, Switch, compile};
use shadersim_glsl::reference::{Model, Range, Reference};
use shadersim_glsl::script::Command;
use shadersim_glsl::{Program, Script, ShaderTest};

use super::gpu;

/// The tests in a folder that have a script.
pub fn scripted(folder: &str) -> Vec<(PathBuf, Program, Script)> {
    let entries = std::fs::read_dir(
        Path::new(env!("CARGO_MANIFEST_DIR"))
            .join("../..")
            .join(folder),
    )
    .unwrap();
    let read = |path: PathBuf| {
        let test = ShaderTest::read(
            &path.to_string_lossy(),
            &std::fs::read_to_string(&path).unwrap(),
        )
        .unwrap();
        (
            path,
            Program::compile(&test).unwrap(),
            Script::parse(&test).unwrap(),
        )
    };
    let tests: Vec<_> = entries
        .map(|entry| read(entry.unwrap().path()))
        .filter(|it| !it.2.steps.is_empty())
        .collect();
    assert!(!tests.is_empty());
    tests
}

fn settings(switches: &[Switch]) -> Vec<Options> {
    let limited = [0, 2].map(|limit| {
        let mut options = Options::default();
        options.register_limit = Some(limit);
        options
    });
    let off = switches
        .chunks(1)
        .chain([&[][..], switches])
        .map(|off| Options::default().without(off));
    off.chain(limited).collect()
}

/// What is wrong with one run, if anything.
pub fn fault(
    name: &str,
    program: &Program,
    script: &Script,
    reference: &Reference<'_>,
    options: &Options,
    run: &RunOptions,
) -> Option<String> {
    let compiled = compile(gpu(name), program, options).unwrap();
    let mut driver = Driver::new(program, &compiled, run).unwrap();
    let finished = match driver.run(script) {
        Ok(finished) => finished,
        Err(fault) => return Some(fault.to_string()),
    };
    let mut results = Vec::new();
    for command in script.commands() {
        match *command {
            Command::Buffer { kind, binding, .. } => results.push((
                reference.buffer(kind, binding),
                finished.buffer(kind, binding),
            )),
            Command::Draw(_) => results.push((reference.colours(0), finished.colours(0))),
            _ => {}
        }
    }
    let mut words: Vec<(Range, u32)> = Vec::new();
    for (allowed, got) in results {
        let allowed = allowed.unwrap();
        let got = got.unwrap();
        assert_eq!(allowed.len(), got.len());
        words.extend(allowed.into_iter().zip(got));
    }
    assert!(
        4 * words
            .iter()
            .filter(|(allowed, _)| allowed.width() < 0.1)
            .count()
            > words.len(),
        "too little is decided"
    );
    let wrong = words
        .iter()
        .enumerate()
        .find(|(_, (allowed, got))| !allowed.contains(*got));
    let wrong =
        wrong.map(|(word, (allowed, got))| format!("word {word} is {got:#x}, and not {allowed}"));
    let report = driver.finish().unwrap();
    let finding = report
        .shaders
        .iter()
        .flat_map(|shader| &shader.findings)
        .next();
    finding
        .map(|finding| format!("{}: {}", finding.rule, finding.message))
        .or(wrong)
}

fn check(folder: &str, gpus: &[&str], model: Model, switches: &[Switch]) {
    for (path, program, script) in scripted(folder) {
        let reference = Reference::run(&program, &script, model).unwrap();
        for (name, options) in gpus
            .iter()
            .flat_map(|name| settings(switches).into_iter().map(move |it| (name, it)))
        {
            let fault = fault(
                name,
                &program,
                &script,
                &reference,
                &options,
                &RunOptions::default(),
            );
            assert_eq!(fault, None, "{} on {name} with {options:?}", path.display());
        }
    }
}

#[test]
fn the_example_shaders_are_right_on_both_families() {
    check("shaders", &["a630"], Model::ADRENO, &Switch::IR3);
    check("shaders", &["mali400"], Model::MALI400, &Switch::PP);
}

#[test]
fn the_ir3_vectors_are_right_and_draw_no_warning() {
    check(
        "test-vectors/compiler",
        &["a630", "a750"],
        Model::ADRENO,
        &Switch::IR3,
    );
}
