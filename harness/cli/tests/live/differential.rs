//! The oracles that need real Mesa, and saved findings under piglit's own `shader_runner`.

use std::fs;
use std::path::PathBuf;
use std::time::Duration;

use libtest_mimic::Trial;
use pretty_assertions::assert_eq;
use shadersim_backend::{Emulation, Observation};
use shadersim_glsl::{Program, ShaderTest};
use shadersim_mesa::{Cache, Driver, MesaBackend, Target};

use crate::common::{files_below, finish, shadersim, vectors};

pub fn trials() -> Vec<Trial> {
    let tests: [(&str, fn()); 9] = [
        (
            "a lacking stage hides no error in an earlier one",
            a_lacking_stage_hides_no_error_in_an_earlier_one,
        ),
        (
            "Mesa's driver has no thread of its own",
            mesas_driver_has_no_thread_of_its_own,
        ),
        (
            "the reference sets GL up as Mesa does",
            the_reference_sets_gl_up_as_mesa_does,
        ),
        (
            "Mesa links a bare shader with its partner",
            mesa_links_a_bare_shader_with_its_partner,
        ),
        (
            "a search is the same after any other",
            a_search_is_the_same_after_any_other,
        ),
        (
            "the faults of llvmpipe are avoided",
            the_faults_of_llvmpipe_are_avoided,
        ),
        (
            "every oracle agrees with a right compiler",
            every_oracle_agrees_with_a_right_compiler,
        ),
        (
            "only 25.0 lets the preamble move registers",
            only_the_old_mesa_lets_the_preamble_move_registers,
        ),
        (
            "a reduced finding runs under shader_runner",
            a_reduced_finding_runs_under_shader_runner,
        ),
    ];
    tests
        .into_iter()
        .map(|(name, test)| crate::trial(name, test))
        .collect()
}

fn statuses(arguments: &str) -> Vec<String> {
    let folder = tempfile::tempdir().unwrap();
    let mut command = shadersim(&format!("test --format json {arguments} --out"));
    finish(command.arg(folder.path()).current_dir(vectors("preamble"))).statuses()
}

fn every_oracle_agrees_with_a_right_compiler() {
    for oracle in [
        "reference",
        "llvmpipe",
        "fullsync,fullnop",
        "spillall",
        "mesa:25.0",
    ] {
        let arguments =
            format!("--gpu a630 --compiler mesa:26.1 --against {oracle} large.shader_test");
        assert_eq!(statuses(&arguments), ["pass"], "{oracle}");
    }
}

fn a_search_is_the_same_after_any_other() {
    let mut files = files_below(&vectors("../shaders"), "shader_test");
    files.extend(files_below(&vectors("driven"), "shader_test"));
    let verdicts = |files: &[PathBuf]| {
        finish(shadersim("test --format json --gpu a630 --compiler mesa:26.1 --jobs 1").args(files))
            .objects()
    };
    let together = verdicts(&files);
    assert_eq!(together.len(), files.len());
    for (file, verdict) in files.into_iter().zip(together) {
        assert_eq!(verdicts(&[file]), [verdict]);
    }
}

fn mesa_links_a_bare_shader_with_its_partner() {
    assert_eq!(
        statuses("--gpu a630 --compiler mesa:26.1 ../bare"),
        ["pass"; 5]
    );
}

fn a_lacking_stage_hides_no_error_in_an_earlier_one() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("stages.shader_test");
    for (position, status) in [("vec4(0.0)", "skip"), ("undeclared", "error")] {
        let test = format!(
            "[require]\nGLSL >= 1.10\n\
             [vertex shader]\nvoid main() {{ gl_Position = {position}; }}\n\
             [compute shader]\nvoid main() {{}}\n"
        );
        fs::write(&path, test).unwrap();
        let mut command = shadersim("check --format json --gpu mali400 --compiler mesa:26.1");
        assert_eq!(finish(command.arg(&path)).statuses(), [status]);
    }
}

fn the_faults_of_llvmpipe_are_avoided() {
    let tests =
        "../live/harness/disabled-clip-plane.shader_test ../live/harness/mediump-power.shader_test";
    assert_eq!(
        statuses(&format!(
            "--gpu a630 --compiler mesa:26.1 --against llvmpipe {tests}"
        )),
        ["pass"; 2]
    );
}

fn the_reference_sets_gl_up_as_mesa_does() {
    let tests = "../live/adreno/default-block-layout.shader_test ../live/harness/arrays-after-a-rectangle.shader_test";
    for oracle in ["reference", "llvmpipe"] {
        assert_eq!(
            statuses(&format!(
                "--gpu a630 --compiler mesa:26.1 --against {oracle} {tests}"
            )),
            ["pass"; 2]
        );
    }
}

fn only_the_old_mesa_lets_the_preamble_move_registers() {
    for (mesa, status) in [("25.0", "mismatch"), ("26.1", "pass")] {
        let arguments = format!(
            "--gpu a630 --compiler mesa:{mesa} --against preamble:large.shader_test small.shader_test"
        );
        assert_eq!(statuses(&arguments), [status], "{mesa}");
    }
}

fn a_reduced_finding_runs_under_shader_runner() {
    let folder = tempfile::tempdir().unwrap();
    let run = |arguments: &str| finish(shadersim(arguments).current_dir(&folder));
    fs::copy(
        vectors("live/regressions/stop-before-depth.shader_test"),
        folder.path().join("large"),
    )
    .unwrap();
    let reduced =
        run("reduce --gpu mali400 --compiler mesa:25.0 --time 10 large -o small.shader_test");
    assert_eq!(reduced.code, Some(0), "{}", reduced.stderr);
    assert_eq!(run("test small.shader_test").code, Some(1));
    for (mesa, result) in [("25.0", "fail"), ("26.1", "pass")] {
        let piglit = run(&format!(
            "exec --gpu mali400 --compiler mesa:{mesa} -- shader_runner small.shader_test -auto -fbo"
        ));
        assert!(
            piglit.stdout.contains(&format!("\"result\": \"{result}\"")),
            "{mesa}: {}",
            piglit.stdout
        );
    }
}

/// A race in freedreno shows only in some runs, so this looks for the thread that it takes.
fn mesas_driver_has_no_thread_of_its_own() {
    let source = "void main() { gl_FragColor = vec4(1.0); }";
    let test = ShaderTest::read("white.frag", source).unwrap();
    let program = Program::compile(&test).unwrap();
    let gpu = "a630".parse().unwrap();
    for target in [Target::Emulated(gpu), Target::Turnip(gpu)] {
        let kind = target.driver().name();
        let cache = Cache::of_user().unwrap();
        let series = "26.1".parse().unwrap();
        let driver = Driver::new(&cache, &series, target, Duration::from_secs(60)).unwrap();
        let mut names = Vec::new();
        MesaBackend::new(driver, Emulation::default())
            .with_linked(&test, &program, |_| {
                names = threads_of_children();
                Ok(Observation::default())
            })
            .unwrap();
        assert!(!names.is_empty(), "{kind} has no process");
        assert!(
            !names.iter().any(|name| name.contains("gdrv")),
            "{kind}: {names:?}"
        );
    }
}

fn threads_of_children() -> Vec<String> {
    let children = fs::read_to_string("/proc/thread-self/children").unwrap();
    children
        .split_whitespace()
        .flat_map(|child| fs::read_dir(format!("/proc/{child}/task")).unwrap())
        .filter_map(|task| fs::read_to_string(task.ok()?.path().join("comm")).ok())
        .collect()
}
