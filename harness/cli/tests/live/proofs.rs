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
                && run.verdicts().iter().all(|it| it["proved"] != false),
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
    for (runner, name, code) in [
        ("shader_runner", "live/harness/gradient", 0),
        (
            "shader_runner_gles3",
            "live/regressions/derivative-after-discard",
            3,
        ),
    ] {
        for (log, flags) in [("a.log", "disasm"), ("b.log", "disasm,spillall,fullsync")] {
            let mut exec = shadersim(&format!("exec --gpu a630 --compiler mesa:26.1 -- {runner}"));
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

/// lima's `fill-before-spill`, in a loop that is never entered.
fn a_bug_that_no_inputs_reach_is_no_pass() {
    let folder = tempfile::tempdir().unwrap();
    let shader = "uniform float scale;
        void main() {
            gl_FragColor = vec4(scale);
            for (float i = 2.0; i < fract(scale); i++) {
                float steps = ceil(floor(gl_FragCoord.x + i) * scale);
                gl_FragColor = vec4(steps / 8.0, steps / 8.0, 0.0, 1.0);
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
