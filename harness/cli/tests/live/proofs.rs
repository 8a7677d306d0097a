//! The prover on real Mesa's code.

use std::fs;

use libtest_mimic::Trial;
use pretty_assertions::assert_eq;
use serde_json::json;

use crate::common::{finish, shadersim, vectors};

pub fn trials() -> Vec<Trial> {
    let tests: [(&str, fn()); 4] = [
        ("right code is proved", right_code_is_proved),
        (
            "Mesa's bugs in spilling are not proved",
            bugs_in_spilling_are_not_proved,
        ),
        ("two logs are proved", two_logs_are_proved),
        (
            "a bug that no inputs reach is no pass",
            a_bug_that_no_inputs_reach_is_no_pass,
        ),
    ];
    tests
        .into_iter()
        .map(|(name, test)| crate::trial(name, test))
        .collect()
}

fn right_code_is_proved() {
    let folder = tempfile::tempdir().unwrap();
    for (gpu, settings) in [
        ("a530", "fullsync,fullnop"),
        ("a630", "spillall"),
        ("a750", "spillall"),
        ("a750", "fullsync,fullnop,noaliastex,noaliasrt"),
    ] {
        let mut compare = shadersim(&format!(
            "compare --format json --gpu {gpu} mesa:26.1 mesa:26.1,{settings}"
        ));
        let run = finish(compare.arg(vectors("../shaders")).current_dir(&folder));
        let changes = Vec::from_iter(run.verdicts().iter().map(|it| it["change"].clone()));
        assert!(
            changes.contains(&json!("proved"))
                && changes.iter().all(|it| it == "proved" || it == "identical"),
            "{gpu} {settings}: {}",
            run.stdout
        );
    }
}

fn bugs_in_spilling_are_not_proved() {
    let folder = tempfile::tempdir().unwrap();
    for (name, gpu, settings, obstacle) in [
        (
            "fill-covers-live-register",
            "a630",
            "spillall",
            "other-value",
        ),
        (
            "derivative-after-discard",
            "a630",
            "spillall",
            "other-lanes",
        ),
        (
            "fill-before-spill",
            "mali400",
            "LIMA_PPIR_FORCE_SPILLING=4",
            "other-value",
        ),
    ] {
        let mut compare = shadersim(&format!(
            "compare --format json --gpu {gpu} mesa:26.1 mesa:26.1,{settings}"
        ));
        compare.arg(vectors(&format!("live/regressions/{name}.shader_test")));
        let verdict = finish(compare.current_dir(&folder)).verdicts().remove(0);
        assert_eq!(
            json!([verdict["change"], verdict["unproved"][0]["obstacle"]]),
            json!(["broken", obstacle]),
            "{name}"
        );
    }
}

fn two_logs_are_proved() {
    let folder = tempfile::tempdir().unwrap();
    for (name, code) in [
        ("../shaders/mandelbrot", 0),
        ("live/regressions/derivative-after-discard", 3),
    ] {
        for (log, flags) in [("a.log", "disasm"), ("b.log", "disasm,spillall")] {
            let mut exec = shadersim("exec --gpu a630 --compiler mesa:26.1 -- shader_runner");
            exec.arg(vectors(&format!("{name}.shader_test")))
                .args(["-auto", "-fbo"]);
            fs::write(
                folder.path().join(log),
                finish(exec.env("IR3_SHADER_DEBUG", flags)).stderr,
            )
            .unwrap();
        }
        let mut prove = shadersim("prove --gpu a630 a.log b.log --format json");
        let run = finish(prove.current_dir(&folder));
        assert_eq!(run.code, Some(code), "{}", run.stdout);
        assert!(
            run.verdicts().iter().any(|it| it["differs"] == true),
            "{}",
            run.stdout
        );
    }
}

/// lima's `fill-before-spill`, in a branch that is never taken.
fn a_bug_that_no_inputs_reach_is_no_pass() {
    let folder = tempfile::tempdir().unwrap();
    let shader = "uniform float scale;
        uniform sampler2D t;
        void main() {
            gl_FragColor = vec4(scale);
            if (fract(scale) > 2.0) {
                float steps = ceil(floor(gl_FragCoord.x) * scale);
                gl_FragColor = texture2D(t, vec2(steps));
            }
        }";
    fs::write(folder.path().join("a.frag"), shader).unwrap();
    let mut test = shadersim(
        "test a.frag --gpu mali400 --format json --compiler mesa:26.1,LIMA_PPIR_FORCE_SPILLING=4 --against mesa:26.1",
    );
    let verdict = finish(test.current_dir(&folder)).verdicts().remove(0);
    assert_eq!(
        json!([
            verdict["status"],
            verdict["proved"],
            verdict["unproved"][0]["obstacle"]
        ]),
        json!(["inconclusive", false, "other-value"]),
        "{verdict}"
    );
}
