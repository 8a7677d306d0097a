//! Vulkan programs, which must give the same results on turnip and the emulator as on lavapipe.

use std::fs::{self, OpenOptions};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::LazyLock;

use libtest_mimic::Trial;
use pretty_assertions::assert_eq;
use shadersim_mesa::{Arch, Cache, Installed, Series};
use tempfile::TempDir;

use crate::common::{files_below, finish, shadersim, vectors};

const GPUS: &str = "a660 a750 a830";

static RUNNER: LazyLock<PathBuf> = LazyLock::new(|| build("compute"));
static GRAPHICS: LazyLock<PathBuf> = LazyLock::new(|| build("graphics"));

/// The program of one of the C files beside this one.
fn build(name: &str) -> PathBuf {
    let program = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/live/{name}.c"));
    let mut compiler = Command::new("cc");
    succeed(compiler.arg(source).args(["-lvulkan", "-o"]).arg(&program));
    program
}

pub fn trials() -> Vec<Trial> {
    let trial = |shader: PathBuf| {
        let name = format!("lavapipe {}", shader.file_stem().unwrap().display());
        crate::trial(name, move || compare(&shader))
    };
    let shaders = files_below(&vectors("live/vulkan"), "comp");
    let control = crate::trial("lavapipe fails one wrong bit", one_wrong_bit_is_a_mismatch);
    let graphics = ["a618", "a660", "a750", "a830"].map(|gpu| {
        crate::trial(format!("lavapipe graphics on {gpu}"), move || {
            compare_graphics(gpu);
        })
    });
    let others = [
        control,
        crate::trial("lavapipe shows a bug", expanded_repeats_break_a_ballot),
        crate::trial(
            "vulkan replays a job that waited",
            a_job_that_waited_replays,
        ),
        crate::trial("vulkan names what it lacks", a_shared_fence_is_unsupported),
    ];
    shaders
        .into_iter()
        .map(trial)
        .chain(graphics)
        .chain(others)
        .collect()
}

/// Returns its standard output.
fn succeed(command: &mut Command) -> String {
    let run = finish(command.stdin(Stdio::null()));
    assert_eq!(run.code, Some(0), "{}{}", run.stdout, run.stderr);
    run.stdout
}

fn compile(shader: &Path, folder: &TempDir, module: &str) {
    let mut compiler = Command::new("glslangValidator");
    compiler.args(["--target-env", "vulkan1.2", "-o", module]);
    succeed(compiler.arg(shader).current_dir(folder));
}

fn on_lavapipe(program: &Path) -> Command {
    let series = Series::named("26.1").unwrap();
    let mesa = Installed::find(&Cache::of_user().unwrap(), series, Arch::HOST).unwrap();
    let lavapipe = mesa.and_then(|mesa| mesa.on_lavapipe(program));
    lavapipe.expect("run `shadersim mesa install 26.1`")
}

/// A folder in which the program of `graphics.c` can run.
fn graphics_folder() -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    for name in ["quad.vert", "quad.frag"] {
        let shader = vectors("live/vulkan/graphics").join(name);
        compile(&shader, &folder, &format!("{name}.spv"));
    }
    folder
}

fn graphics(options: &str, folder: &TempDir) -> Command {
    let mut command = shadersim(&format!("exec --compiler mesa:26.1 {options} --"));
    command.arg(&*GRAPHICS).current_dir(folder);
    command
}

fn compare_graphics(gpu: &str) {
    let folder = graphics_folder();
    let expected = succeed(on_lavapipe(&GRAPHICS).current_dir(&folder));
    assert!(expected.ends_with("after it: 42 42\n"), "{expected}");
    assert_eq!(
        succeed(&mut graphics(&format!("--gpu {gpu}"), &folder)),
        expected
    );
}

fn a_job_that_waited_replays() {
    let folder = graphics_folder();
    succeed(&mut graphics("--gpu a750 --record all.rec", &folder));
    let replay = finish(shadersim("run --format json all.rec").current_dir(&folder));
    assert_eq!(replay.statuses(), ["pass"], "{}", replay.stdout);
}

fn a_shared_fence_is_unsupported() {
    let folder = graphics_folder();
    let run = finish(graphics("--gpu a660 --format json", &folder).arg("shared-fence"));
    assert_eq!(run.statuses()[0], "unsupported");
    assert!(
        run.stdout.contains("shared as an opaque descriptor"),
        "{}",
        run.stdout
    );
}

/// A folder with the shader as SPIR-V, and its results on lavapipe.
fn prepare(shader: &Path) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    compile(shader, &folder, "shader.spv");
    let mut lavapipe = on_lavapipe(&RUNNER);
    lavapipe.args(["save", "shader.spv", "results"]);
    succeed(lavapipe.current_dir(&folder));
    folder
}

fn check(folder: &TempDir, gpu: &str) -> Command {
    let mut command = shadersim(&format!(
        "exec --gpu {gpu} --compiler mesa:26.1 --format json --"
    ));
    command
        .arg(&*RUNNER)
        .args(["check", "shader.spv", "results"]);
    command.current_dir(folder);
    command
}

fn compare(shader: &Path) {
    let folder = prepare(shader);
    let text = fs::read_to_string(shader).unwrap();
    let own_gpus = text.lines().find_map(|line| line.strip_prefix("// gpus:"));
    for gpu in own_gpus.unwrap_or(GPUS).split_whitespace() {
        let run = finish(&mut check(&folder, gpu));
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
    let run = finish(&mut check(&folder, "a660"));
    assert_eq!(run.statuses(), ["mismatch"], "{}", run.stderr);
    assert_eq!(run.code, Some(1));
    assert!(run.stderr.contains("result 0 of invocation 1"));
}

/// `docs/findings.md` describes it.
fn expanded_repeats_break_a_ballot() {
    let folder = prepare(&vectors("live/vulkan/votes.comp"));
    let run = finish(check(&folder, "a750").env("IR3_SHADER_DEBUG", "expandrpt"));
    assert_eq!(run.statuses(), ["mismatch"], "{}", run.stderr);
}

/// Adds verdicts to the file from which `docs/coverage.md` is made, if one is named.
fn keep(verdicts: &str) {
    if let Some(path) = std::env::var_os("SHADERSIM_TEST_VERDICTS") {
        let file = OpenOptions::new().append(true).create(true).open(path);
        file.unwrap().write_all(verdicts.as_bytes()).unwrap();
    }
}
