//! `prove` on listings, logs and recordings, and the proofs of `test` and `fuzz`. None needs Mesa.

mod common;

use std::fs;

use pretty_assertions::assert_eq;
use serde_json::{Value, json};

use crate::common::{Finished, Folder, vectors};

const A: &str = "@in(r0.x) a (wrmask=0x3)
@out(r1.x) out (wrmask=0x1)
rcp r0.z, r0.x
(ss)add.f r1.x, r0.z, r0.y
end
";
const LOG: &str = include_str!("../../../test-vectors/ir3/logs/mesa-26.1.a630.log");

fn prove(a: &str, b: &str, options: &str) -> Finished {
    let folder = Folder::with(&[("a", a.as_bytes()), ("b", b.as_bytes())]);
    folder.run(&format!("prove a b {options}"))
}

/// The exit status, and some fields of the only verdict.
fn outcome(run: &Finished, fields: &[&str]) -> Value {
    let verdicts = run.verdicts();
    assert_eq!(verdicts.len(), 1, "{}{}", run.stdout, run.stderr);
    let fields = fields.iter().map(|field| verdicts[0].pointer(field));
    json!([run.code, Vec::from_iter(fields)])
}

#[test]
fn other_registers_are_proved_on_chips_that_run_and_on_those_that_do_not() {
    for gpu in ["a320", "a530", "a630", "a750"] {
        let run = prove(
            A,
            &A.replace("r0.z", "r2.w"),
            &format!("--gpu {gpu} --format json"),
        );
        assert_eq!(
            outcome(&run, &["/status", "/proved", "/differs", "/gpu"]),
            json!([0, ["pass", true, true, gpu]])
        );
    }
}

#[test]
fn another_value_is_inconclusive_and_names_its_line() {
    let b = A.replace("r0.z, r0.y", "r0.z, r0.x");
    let run = prove(A, &b, "--gpu a630 --format json");
    assert_eq!(
        outcome(
            &run,
            &[
                "/status",
                "/culprit/index",
                "/culprit/line",
                "/unproved/0/obstacle"
            ]
        ),
        json!([3, ["inconclusive", 1, 4, "other-value"]])
    );
    let text = prove(A, &b, "--gpu a630").stdout;
    assert!(
        text.contains("expected what A's r0.y holds at entry")
            && text.contains("found what B's r0.x holds at entry"),
        "{text}"
    );
}

#[test]
fn only_a_hazard_that_a_lacks_is_one() {
    let hasty = A.replace("(ss)", "");
    let fields = ["/status", "/findings/0/rule"];
    for (a, b, expected) in [
        (A, &*hasty, json!([1, ["hazard", "raw-ss"]])),
        (&hasty, A, json!([0, ["pass", null]])),
        (
            &hasty,
            &hasty.replace("r0.z", "r2.w"),
            json!([0, ["pass", null]]),
        ),
    ] {
        assert_eq!(
            outcome(&prove(a, b, "--gpu a630 --format json"), &fields),
            expected
        );
    }
}

#[test]
fn the_shaders_of_two_logs_are_paired_in_order() {
    let same = prove(LOG, LOG, "--format json");
    assert_eq!(
        (same.code, same.statuses()),
        (Some(0), vec!["pass".to_owned(); 2])
    );

    let saved_on_windows = format!("\u{feff}{}", LOG.replace('\n', "\r\n"));
    assert_eq!(
        prove(LOG, &saved_on_windows, "--format json").stdout,
        same.stdout
    );

    let (first, _) = LOG.rsplit_once("MESA: info: Native code").unwrap();
    for [a, b] in [[LOG, first], [first, LOG]] {
        let run = prove(a, b, "--format json");
        assert_eq!(
            json!([run.code, run.statuses()]),
            json!([3, ["pass", "inconclusive"]])
        );
    }
}

#[test]
fn recordings_are_proved_against_themselves_and_not_against_others() {
    let read = |name: &str| fs::read(vectors(&format!("recordings/{name}.pass.rec"))).unwrap();
    for names in [
        ["texture-levels.a618", "points-and-lines.a618"],
        ["texture-levels.mali400", "depth-output.mali400"],
    ] {
        let [a, b] = names.map(read);
        let folder = Folder::with(&[("a.rec", &a), ("b.rec", &b)]);
        assert_eq!(folder.run("prove a.rec a.rec").code, Some(0));
        assert_eq!(folder.run("prove a.rec b.rec").code, Some(3));
    }
}

#[test]
fn what_is_empty_cut_off_or_no_machine_code_is_never_a_pass() {
    let cut = A.replace("end\n", "");
    let silent = "add.f r1.x, r0.x, r0.y\nend\n";
    for (a, b, code) in [
        ("", "", 2),
        (A, "", 2),
        (A, "void main() { gl_FragColor = vec4(1.0); }\n", 2),
        (A, &*A.replace("add.f", "add.q"), 2),
        (&cut, &cut, 3),
        (silent, &silent.replace("add.f", "mul.f"), 3),
    ] {
        let run = prove(a, b, "--gpu a630");
        assert_eq!(run.code, Some(code), "{b}\n{}{}", run.stdout, run.stderr);
    }
    let folder = Folder::with(&[("a", A.as_bytes())]);
    for arguments in ["a missing", "- -"] {
        assert_eq!(folder.run(&format!("prove {arguments}")).code, Some(2));
    }
}

#[test]
fn test_proves_against_settings_that_only_rearrange() {
    let test = include_bytes!("../../../shaders/blur.shader_test");
    let folder = Folder::with(&[("a.shader_test", test)]);
    for (options, proved) in [
        ("--gpu a630 --against registers=2", json!(true)),
        ("--gpu mali400 --against mov-elision=off", json!(true)),
        ("--gpu mali400 --against tex-pipeline=off", json!(null)),
    ] {
        let run = folder.run(&format!("test a.shader_test --format json {options}"));
        assert_eq!(run.verdicts()[0]["proved"], proved, "{options}");
    }
}

#[test]
fn fuzz_proves_its_stressed_compiles_and_counts_them() {
    for gpu in ["a630", "mali400"] {
        let run = Folder::with(&[]).run(&format!(
            "fuzz --gpu {gpu} --seed 1 --count 24 --format json"
        ));
        let verdicts = run.verdicts();
        let proved = verdicts.iter().filter(|it| it["proved"] == true).count();
        let line = format!("proofs: {proved} of ");
        assert!(proved > 0 && run.stderr.contains(&line), "{}", run.stderr);
    }
}
