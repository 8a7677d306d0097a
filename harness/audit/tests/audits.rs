//! Every audit runs, on a few inputs of our own, and confirms something. Those that need real Mesa
//! are ignored by default.

use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};

/// Runs an audit in the root of the repository, and returns its exit status and what it printed.
fn run(arguments: &[&str]) -> (Option<i32>, String) {
    let output = Command::new(env!("CARGO_BIN_EXE_audit"))
        .args(arguments)
        .current_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("../.."))
        .stdin(Stdio::null())
        .output()
        .unwrap();
    let printed = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    (output.status.code(), printed)
}

#[track_caller]
fn confirms(arguments: &[&str], expected: &str) {
    let (code, printed) = run(arguments);
    assert!(
        code == Some(0) && printed.contains(expected),
        "{arguments:?} ends with {code:?}:\n{printed}"
    );
}

/// A file in a folder that lasts as long as the first value.
fn scratch_file(name: &str) -> (tempfile::TempDir, String) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join(name).to_str().unwrap().to_owned();
    (folder, path)
}

#[test]
fn the_built_in_compiler_is_measured() {
    confirms(
        &["experiments", "shaders"],
        "`postsched` and `two-pass-ra` on a630",
    );
    confirms(&["switches", "mali400", "shaders"], "every pass off: pass");
}

#[test]
fn the_reference_meets_probes_and_a_wrong_one_fails_the_audit() {
    let (folder, list) = scratch_file("list");
    let root = folder.path().to_str().unwrap();
    let test = "[require]\nGLSL >= 1.10\n[fragment shader]\nvoid main() { gl_FragColor = vec4(0.25); }\n\
                [test]\ndraw rect -1 -1 2 2\nprobe rgb 1 1 0.25 0.25 BLUE\n";
    fs::write(
        folder.path().join("right.shader_test"),
        test.replace("BLUE", "0.25"),
    )
    .unwrap();
    fs::write(
        folder.path().join("wrong.shader_test"),
        test.replace("BLUE", "0.75"),
    )
    .unwrap();

    fs::write(&list, "right.shader_test\n").unwrap();
    confirms(&["probes", "fp32", root, &list], "1  hold");
    fs::write(&list, "right.shader_test\nwrong.shader_test\n").unwrap();
    assert_eq!(run(&["probes", "fp32", root, &list]).0, Some(1));
}

#[test]
fn only_what_passes_on_a_board_counts_against_a_rule() {
    let (_results_folder, results) = scratch_file("results.json");
    let (_list_folder, list) = scratch_file("list.txt");
    let hazard = r#""status":"hazard","findings":[{"rule":"raw-sy","severity":"error","cycle":9}]"#;
    let mut lines = ["a.fails", "a.flaky.1", "a.passes", "a.passes"]
        .map(|name| format!(r#"{{"path":"{name}",{hazard}}}"#))
        .to_vec();
    lines.push(r#"{"path":"b","status":"pass","findings":[]}"#.to_owned());
    fs::write(&results, lines.join("\n")).unwrap();
    fs::write(&list, "# a.passes\na.fails,Fail\n\na.flaky.*\n").unwrap();
    confirms(
        &["boards", &results, "--except", &list],
        " 1  error raw-sy, while running",
    );
}

#[test]
fn a_case_in_the_form_of_mesas_is_translated_both_ways() {
    let (_folder, cases) = scratch_file("cases.c");
    fs::write(
        &cases,
        "INSTR_6XX(204cc004_00000007, \"mov.u32u32 r1.x, 7\"),\n",
    )
    .unwrap();
    confirms(&["ir3", "cases", &cases], "1  disassembly equal");
}

#[test]
fn no_mutant_of_random_assembly_is_proved_while_a_run_tells_it_apart() {
    for gpu in ["a630", "a750", "mali400"] {
        confirms(
            &["proofs", "random", gpu, "40"],
            "mutants that are proved, and give the same bits",
        );
    }
}

#[test]
fn the_prover_is_measured() {
    let sides = ["a630", "builtin", "builtin,registers=2"];
    confirms(
        &[&["proofs", "share"], &sides[..], &["shaders"]].concat(),
        "without loops: proved",
    );
    confirms(
        &[&["proofs", "scaling"], &sides[..], &["--repeats", "3"]].concat(),
        "3  shapes that are proved",
    );
}

#[test]
fn an_audit_of_nothing_fails() {
    assert_eq!(run(&["ir3", "findings", "a630", "README.md"]).0, Some(2));
}

#[cfg(feature = "planted-bugs")]
#[test]
fn the_fuzzer_finds_a_planted_bug_of_each_family() {
    use shadersim_compiler::plant::{self, Family};
    let first_of = |family| {
        plant::all()
            .find(|bug| bug.family == family)
            .unwrap()
            .name()
    };
    confirms(
        &["planted", &first_of(Family::Ir3), &first_of(Family::Pp)],
        "2  bugs found",
    );
}

#[test]
#[ignore = "needs Mesa 26.1"]
fn the_ir3_tools_agree_with_mesas_log() {
    let (_folder, log) = scratch_file("a750.log");
    confirms(
        &["ir3", "log", "a750", &log, "26.1", "shaders"],
        "programs compiled",
    );
    confirms(&["ir3", "translation", "a750", &log], "bytes equal");
    confirms(
        &["ir3", "findings", "a750", &log],
        "0  shaders with an error",
    );
    confirms(&["ir3", "mutants", "a750", &log], "(ss): error");
    confirms(&["ir3", "waste", "a750", &log], "nops named");
}

#[test]
#[ignore = "needs Mesa 26.1"]
fn the_pp_tools_agree_with_lima() {
    confirms(
        &["lima", "shaders"],
        "shaders whose four counters all equal lima's",
    );
}

#[test]
#[ignore = "needs Mesa 26.1"]
fn llvmpipe_confirms_the_reference() {
    confirms(&["llvmpipe", "--generated", "4"], "4  programs that agree");
}

#[test]
#[ignore = "needs Mesa 26.1"]
fn mutants_of_mesas_code_are_caught() {
    confirms(
        &["mutants", "a630", "shaders", "--count", "2"],
        "mutants caught",
    );
}

#[test]
#[ignore = "needs Mesa"]
fn a_wrong_instruction_is_named() {
    for gpu in ["a630", "mali400"] {
        confirms(
            &["culprits", gpu, "shaders"],
            "the culprit is the wrong instruction",
        );
    }
}

#[test]
#[ignore = "needs Mesa 26.1"]
fn no_mutant_of_mesas_code_is_proved_while_a_run_tells_it_apart() {
    for gpu in ["a750", "mali400"] {
        confirms(
            &["proofs", "mutants", gpu, "shaders", "--generated", "10"],
            "mutants that are proved, and give the same bits",
        );
    }
}
