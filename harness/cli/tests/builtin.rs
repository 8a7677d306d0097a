//! The built-in compiler as a new user meets it.

mod common;

use std::path::Path;

use crate::common::{Finished, Folder, driven, finish, shadersim, vectors};

const SCALE: (&str, &[u8]) = (
    "scale.frag",
    b"uniform vec4 u;\nvarying vec4 v;\nvoid main() { gl_FragColor = v * sqrt(u); }",
);

fn on_examples(arguments: &str) -> Finished {
    finish(shadersim(arguments).arg(Path::new(env!("CARGO_MANIFEST_DIR")).join("../../shaders")))
}

#[test]
fn the_example_shaders_pass_on_both_families() {
    for gpu in ["a630", "mali400"] {
        let finished = on_examples(&format!("test --format json --gpu {gpu}"));
        assert_eq!(
            (finished.code, finished.statuses()),
            (Some(0), vec!["pass".to_owned(); 8]),
            "{}",
            finished.stderr
        );
    }
}

#[test]
fn a_shader_that_comes_alone_is_run_and_compared() {
    let finished = finish(shadersim("test --format json --gpu a630").arg(vectors("bare")));
    assert_eq!(finished.statuses(), ["pass"; 5], "{}", finished.stdout);
}

#[test]
fn a_switch_and_the_register_limit_reach_the_compiler() {
    let stats = |options| on_examples(&format!("stats --gpu a630 {options}")).stdout;
    let all_on = stats("");
    assert_eq!(
        all_on
            .lines()
            .filter(|line| line.contains(" 0 stp,"))
            .count(),
        16
    );
    let switched = stats("--pass round-robin=off");
    assert!(
        switched != all_on && switched.lines().count() == all_on.lines().count(),
        "{switched}"
    );
    assert!(
        on_examples("stats --gpu mali400 --pass postsched=off")
            .stderr
            .contains("means nothing")
    );
    assert!(
        stats("--register-limit 1")
            .lines()
            .any(|line| !line.contains(" 0 stp,"))
    );
}

#[test]
fn dump_after_prints_the_ir_of_a_pass_that_exists() {
    let folder = Folder::with(&[SCALE]);
    let dump = folder.run("compile --gpu a630 --dump-after select scale.frag");
    assert!(
        dump.stdout
            .contains("; fragment shader after select\nb0():\n    entry"),
        "{}",
        dump.stdout
    );
    let refusal = folder.run("compile --gpu mali400 --dump-after postsched scale.frag");
    assert_eq!(refusal.code, Some(2));
    assert!(refusal.stderr.contains("pp-schedule"), "{}", refusal.stderr);
}

#[test]
fn a_gpu_with_no_back_end_is_unsupported() {
    assert_eq!(
        Folder::with(&[SCALE])
            .run("check --gpu a530 --format json scale.frag")
            .statuses(),
        ["unsupported"]
    );
}

#[test]
fn a_mistake_that_needs_particular_inputs_is_no_pass() {
    for path in driven::files() {
        let judged = driven::judge(&path, "builtin");
        assert!(
            judged.right.symptoms().is_empty(),
            "{}: {:?}",
            path.display(),
            judged.right.mismatch
        );
        for (mistake, judgement) in judged.wrong {
            assert!(!judgement.is_pass(), "{}: {mistake}", path.display());
        }
    }
}
