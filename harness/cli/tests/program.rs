//! The program as users' scripts see it, with no Mesa.

mod common;
mod cycles;

use std::io::{Read, Write};
use std::process::Stdio;

use pretty_assertions::assert_eq;
use serde_json::json;

use crate::common::{Folder, files_below, finish, shadersim, vectors};

const CLEAN: &str = "rcp r0.x, r1.x\n(ss)add.f r0.y, r0.x, r0.x\nend\n";
const HAZARD: &str = "; no flag\nrcp r0.x, r1.x\nadd.f r0.y, r0.x, r0.x\nend\n";

#[test]
fn a_finding_names_its_line_producer_register_and_fix() {
    let folder = Folder::with(&[("a.asm", HAZARD.as_bytes())]);
    let run = folder.run("check --gpu a630 --format json a.asm");
    let [verdict] = &run.objects()[..] else {
        panic!("{}", run.stdout)
    };
    let finding = &verdict["findings"][0];
    let fields = json!([
        finding["rule"],
        finding["severity"],
        finding["line"],
        finding["producer"]["line"],
        finding["register"],
        finding["fix"]
    ]);
    assert_eq!(
        fields,
        json!(["raw-ss", "error", 3, 2, "r0.x", "needs (ss)"])
    );
    assert_eq!(
        (run.code, &verdict["path"], &verdict["status"]),
        (Some(1), &json!("a.asm"), &json!("hazard"))
    );

    let text = folder.run("check --gpu a630 a.asm").stdout;
    for part in [
        "error[raw-ss]",
        "a.asm:3",
        "2 | rcp r0.x, r1.x",
        "needs (ss)",
        "a.asm: hazard",
    ] {
        assert!(text.contains(part), "no {part:?} in\n{text}");
    }
    assert!(!text.contains('\x1b'), "colour in a pipe");
}

#[test]
fn the_exit_status_tells_what_was_found() {
    let files = [
        ("clean.asm", CLEAN),
        ("hazard.asm", HAZARD),
        ("wrong.asm", "nop\nfrobnicate r0.x\n"),
        ("empty.asm", ""),
    ];
    let folder = Folder::with(&files.map(|(name, text)| (name, text.as_bytes())));
    let cases: [(_, &[&str], _); 5] = [
        ("clean.asm", &["pass"], 0),
        ("hazard.asm clean.asm", &["hazard", "pass"], 1),
        ("wrong.asm clean.asm", &["error", "pass"], 2),
        ("empty.asm missing.asm", &["error", "error"], 2),
        ("--gpu a220 clean.asm", &["unsupported"], 3),
    ];
    for (arguments, statuses, code) in cases {
        let run = folder.run(&format!("check --format json {arguments}"));
        assert_eq!(run.statuses(), statuses, "{arguments}");
        assert_eq!(run.code, Some(code), "{arguments}");
    }
    assert!(
        folder
            .run("check wrong.asm")
            .stdout
            .starts_with("wrong.asm: error: line 2: ")
    );
}

#[test]
fn an_assumed_gpu_is_said_aloud() {
    let folder = Folder::with(&[
        ("a.asm", CLEAN.as_bytes()),
        ("a.a750.asm", CLEAN.as_bytes()),
    ]);
    assert!(
        folder
            .run("check a.asm")
            .stderr
            .contains("assumed: the GPU is a630")
    );
    let named = folder.run("check --format json a.a750.asm");
    assert!(named.objects()[0]["gpu"] == "a750" && !named.stderr.contains("the GPU is"));
}

#[test]
fn a_folder_may_hold_other_files_and_threads_change_nothing() {
    let names: Vec<_> = (0..40).map(|index| format!("{index:02} x.asm")).collect();
    let mut files: Vec<_> = names
        .iter()
        .zip([CLEAN, HAZARD].iter().cycle())
        .map(|(name, text)| (&**name, text.as_bytes()))
        .collect();
    files.extend([
        ("README", &b"Some words.\n"[..]),
        ("picture.png", b"\x89PNG\r\n\x1a\n\0\0\0"),
    ]);
    let folder = Folder::with(&files);
    let [one, four] =
        [1, 4].map(|jobs| folder.run(&format!("check --format json --jobs {jobs} .")));
    assert_eq!(
        (one.objects().len(), one.code, &one.stdout),
        (40, Some(1), &four.stdout)
    );
}

#[test]
fn machine_code_comes_back_as_the_same_text() {
    let folder = Folder::with(&[("a.asm", HAZARD.as_bytes())]);
    assert_eq!(folder.run("asm --gpu a630 a.asm -o a.bin").code, Some(0));
    assert_eq!(
        folder.run("disasm --gpu a630 a.bin").stdout,
        HAZARD.split_once('\n').unwrap().1
    );
    let finding = &folder.run("check --gpu a630 --format json a.bin").objects()[0]["findings"][0];
    assert_eq!(
        json!([finding["line"], finding["consumer"]["index"]]),
        json!([null, 1])
    );
}

#[test]
fn standard_input_is_an_input_and_a_closed_pipe_ends_quietly() {
    let mut command = shadersim("disasm --gpu a630 -");
    let mut child = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    child
        .stdin
        .take()
        .unwrap()
        .write_all(&vec![0; 8 * 60_000])
        .unwrap();
    let mut first_line = [0; 4];
    child
        .stdout
        .take()
        .unwrap()
        .read_exact(&mut first_line)
        .unwrap();
    assert_eq!(
        (&first_line, child.wait_with_output().unwrap().stderr),
        (b"nop\n", Vec::new())
    );
}

#[test]
fn every_rule_can_be_explained() {
    let folder = Folder::with(&[]);
    for rule in shadersim::rule::all() {
        let run = folder.run(&format!("check --explain {}", rule.id));
        assert!(
            run.code == Some(0) && run.stdout.contains(rule.evidence.trim()),
            "{}",
            rule.id
        );
    }
    assert_eq!(folder.run("check --explain no-such-rule").code, Some(2));
}

#[test]
fn a_mesa_that_is_not_there_is_named_with_its_remedy() {
    let folder = Folder::with(&[("a.frag", b"void main() { gl_FragColor = vec4(1.0); }\n")]);
    for (compiler, remedy) in [
        ("mesa:26.1", "shadersim mesa install 26.1"),
        ("mesa:.", "-Dgallium-drivers=freedreno"),
    ] {
        let run = folder.run(&format!("check --gpu a630 --compiler {compiler} a.frag"));
        assert!(
            run.code == Some(2) && run.stderr.contains(remedy),
            "{}",
            run.stderr
        );
    }
}

#[test]
fn recordings_of_real_mesa_replay() {
    let recordings = files_below(&vectors("recordings"), "rec");
    assert!(!recordings.is_empty());
    for path in recordings {
        let status = path
            .file_stem()
            .unwrap()
            .to_str()
            .unwrap()
            .rsplit('.')
            .next()
            .unwrap();
        let run = finish(shadersim("run --format json").arg(&path));
        assert_eq!(run.statuses(), [status], "{}{}", run.stdout, run.stderr);
        assert!(
            run.objects()[0].get("message").is_none(),
            "its results differ: {}",
            run.stdout
        );
    }
}

#[test]
fn a_stale_read_shows_its_damage() {
    let recording = vectors("recordings/sync-lost-at-prede.a630.hazard.rec");
    let run = finish(shadersim("run --stale-reads").arg(recording));
    assert!(
        run.stdout.contains("where the recorded run left"),
        "{}",
        run.stdout
    );
}

#[test]
fn coverage_counts_only_passing_tests_of_the_same_instruction_set() {
    let line = |status, gpu| {
        json!({"status": status, "gpu": gpu, "opcodes": ["add.f"]}).to_string() + "\n"
    };
    let results = [
        line("pass", "a618"),
        line("mismatch", "a618"),
        line("pass", "a750"),
        line("pass", "mali400"),
    ]
    .concat();
    let table = Folder::with(&[("results", results.as_bytes())])
        .run("coverage results")
        .stdout;
    assert!(
        table.contains("| `add.f` | yes | yes | 2 |")
            && table.contains("2 passing tests on a618, a750 exercise 1.")
            && table.contains("| `mul.f` | yes | yes | none |"),
        "{table}"
    );
}
