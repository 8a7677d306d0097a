//! Vulkan compute shaders, which must give the same words on turnip and the emulator as on lavapipe.

use std::fs::{self, OpenOptions};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::LazyLock;

use libtest_mimic::Trial;
use pretty_assertions::assert_eq;
use shadersim_mesa::{Arch, Cache, Installed, Series};

use crate::common::{files_below, finish, shadersim, vectors};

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
    shaders.into_iter().map(trial).collect()
}

fn succeed(command: &mut Command) {
    let run = finish(command.stdin(Stdio::null()));
    assert_eq!(run.code, Some(0), "{}{}", run.stdout, run.stderr);
}

fn compare(shader: &Path) {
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

    let text = fs::read_to_string(shader).unwrap();
    let own_gpus = text.lines().find_map(|line| line.strip_prefix("// gpus:"));
    for gpu in own_gpus.unwrap_or(GPUS).split_whitespace() {
        let mut command = shadersim(&format!(
            "exec --gpu {gpu} --compiler mesa:26.1 --format json --"
        ));
        command
            .arg(&*RUNNER)
            .args(["check", "shader.spv", "results"]);
        let run = finish(command.current_dir(&folder));
        assert_eq!(run.statuses(), ["pass"], "{}{}", run.stderr, run.stdout);
        keep(&run.stdout);
    }
}

/// Adds verdicts to the file from which `docs/coverage.md` is made, if one is named.
fn keep(verdicts: &str) {
    if let Some(path) = std::env::var_os("SHADERSIM_TEST_VERDICTS") {
        let file = OpenOptions::new().append(true).create(true).open(path);
        file.unwrap().write_all(verdicts.as_bytes()).unwrap();
    }
}
