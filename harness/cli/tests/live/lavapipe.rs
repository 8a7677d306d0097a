//! Vulkan compute shaders, which must give the same words on turnip and the emulator as on lavapipe.

use std::fs::{self, OpenOptions};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::LazyLock;

use libtest_mimic::Trial;
use pretty_assertions::assert_eq;
use shadersim_mesa::{Arch, Cache, Installed, Series};
use tempfile::TempDir;

use crate::common::{Finished, files_below, finish, shadersim, vectors};

const GPUS: &str = "a660 a750 a830";

/// The program of `compute.c`.
static RUNNER: LazyLock<PathBuf> = LazyLock::new(|| {
    let program = Path::new(env!("CARGO_TARGET_TMPDIR")).join("compute");
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/live/compute.c");
    let mut compiler = Command::new("cc");
    succeed(compiler.arg(source).args(["-lvulkan", "-o"]).arg(&program));
    program
});

pub fn trials() -> Vec<Trial> {
    let trial = |shader: PathBuf| {
        let name = format!("lavapipe {}", shader.file_stem().unwrap().display());
        crate::trial(name, move || compare(&shader))
    };
    let shaders = files_below(&vectors("live/vulkan"), "comp");
    let control = crate::trial("lavapipe fails one wrong bit", one_wrong_bit_is_a_mismatch);
    shaders.into_iter().map(trial).chain([control]).collect()
}

fn succeed(command: &mut Command) {
    let run = finish(command.stdin(Stdio::null()));
    assert_eq!(run.code, Some(0), "{}{}", run.stdout, run.stderr);
}

/// A folder with the shader as SPIR-V, and its results on lavapipe.
fn prepare(shader: &Path) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    let mut compiler = Command::new("glslangValidator");
    compiler.args(["--target-env", "vulkan1.2", "-o", "shader.spv"]);
    succeed(compiler.arg(shader).current_dir(&folder));

    let series = Series::named("26.1").unwrap();
    let mesa = Installed::find(&Cache::of_user().unwrap(), series, Arch::HOST).unwrap();
    let lavapipe = mesa.and_then(|mesa| mesa.on_lavapipe(&RUNNER));
    let mut lavapipe = lavapipe.expect("run `shadersim mesa install 26.1`");
    lavapipe.args(["save", "shader.spv", "results"]);
    succeed(lavapipe.current_dir(&folder));
    folder
}

fn check(folder: &TempDir, gpu: &str) -> Finished {
    let mut command = shadersim(&format!(
        "exec --gpu {gpu} --compiler mesa:26.1 --format json --"
    ));
    command
        .arg(&*RUNNER)
        .args(["check", "shader.spv", "results"]);
    finish(command.current_dir(folder))
}

fn compare(shader: &Path) {
    let folder = prepare(shader);
    let text = fs::read_to_string(shader).unwrap();
    let own_gpus = text.lines().find_map(|line| line.strip_prefix("// gpus:"));
    for gpu in own_gpus.unwrap_or(GPUS).split_whitespace() {
        let run = check(&folder, gpu);
        assert_eq!(run.statuses(), ["pass"], "{}{}", run.stderr, run.stdout);
        assert_eq!(run.code, Some(0));
        keep(&run.stdout);
    }
}

fn one_wrong_bit_is_a_mismatch() {
    let folder = prepare(&vectors("live/vulkan/integers.comp"));
    let path = folder.path().join("results");
    let mut results = fs::read(&path).unwrap();
    results[4] ^= 1;
    fs::write(path, results).unwrap();
    let run = check(&folder, "a660");
    assert_eq!(run.statuses(), ["mismatch"], "{}", run.stderr);
    assert_eq!(run.code, Some(1));
    assert!(run.stderr.contains("result 0 of invocation 1"));
}

/// Adds verdicts to the file from which `docs/coverage.md` is made, if one is named.
fn keep(verdicts: &str) {
    if let Some(path) = std::env::var_os("SHADERSIM_TEST_VERDICTS") {
        let file = OpenOptions::new().append(true).create(true).open(path);
        file.unwrap().write_all(verdicts.as_bytes()).unwrap();
    }
}
