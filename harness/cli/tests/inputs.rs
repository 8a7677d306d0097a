//! Listings and logs as people have them give the same result as clean ones, or a message that
//! names the cause.

mod common;

use std::io::Write;

use pretty_assertions::assert_eq;
use serde_json::{Value, json};

use crate::common::{Folder, finish, shadersim, vectors};

const LISTING: &str =
    "@out(r2.x) out0\nrcp r1.x, r0.x\nl1:\n\nadd.f r2.x, r1.x, r0.x ; early\n(ss)end\n";

fn sample(name: &str) -> String {
    std::fs::read_to_string(vectors("ir3/logs").join(name)).unwrap()
}

fn check(options: &str, content: &[u8]) -> Vec<Value> {
    let mut file = tempfile::NamedTempFile::new().unwrap();
    file.write_all(content).unwrap();
    finish(shadersim(&format!("check --format json {options}")).arg(file.path())).objects()
}

/// The status of each shader, with the rule and the line of its first finding.
fn outcome(content: &[u8]) -> Value {
    let brief = |verdict: &Value| {
        json!([
            verdict["status"],
            verdict["findings"][0]["rule"],
            verdict["findings"][0]["line"]
        ])
    };
    check("", content).iter().map(brief).collect()
}

fn gzipped(bytes: &[u8]) -> Vec<u8> {
    let mut packer = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    packer.write_all(bytes).unwrap();
    packer.finish().unwrap()
}

/// Each keeps the numbers of the lines.
fn variants(text: &str) -> Vec<Vec<u8>> {
    let each_line = |change: &dyn Fn(usize, &str) -> String| {
        text.lines()
            .enumerate()
            .map(|(index, line)| change(index, line) + "\n")
            .collect::<String>()
            .into_bytes()
    };
    let utf16 = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    vec![
        each_line(&|n, line| format!("2025-03-01T10:00:{:02}.{n}Z 01O {line}", 7 * n % 60)),
        each_line(&|n, line| {
            format!(
                "03-01 10:00:00.{n:03} {:5} {:5} I MESA    : {line}",
                9998 + n,
                99 + n
            )
        }),
        each_line(&|n, line| format!("[{:8.3}] {line}", 8.5 + n as f32)),
        each_line(&|n, line| format!("{:04x}: {line}", 0x98 + 8 * n)),
        each_line(&|_, line| format!("> {line}").trim_end().to_owned()),
        each_line(&|_, line| format!("\x1b[0;32m{line}\x1b[0m")),
        each_line(&|_, line| format!("\u{a0}   {line}\r")),
        text.replace(' ', "\u{a0}").into_bytes(),
        text.replace('\n', "\r").into_bytes(),
        format!("\u{feff}{text}").into_bytes(),
        utf16.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        gzipped(text.as_bytes()),
    ]
}

#[test]
fn pasted_listings_and_logs_read_as_clean_ones() {
    let cases = [
        (LISTING.to_owned(), json!([["hazard", "raw-ss", 5]])),
        (
            sample("mesa-26.1.a630.log"),
            json!([["hazard", "end-outputs", 9], ["pass", null, null]]),
        ),
        (
            sample("mesa-22.3.a630.log"),
            json!([["hazard", "prefetch", 5]]),
        ),
        (
            sample("cffdump.log"),
            json!([["hazard", "raw-ss", 4], ["pass", null, null]]),
        ),
    ];
    for (text, expected) in cases {
        for variant in variants(&text).iter().chain([&text.clone().into_bytes()]) {
            assert_eq!(
                outcome(variant),
                expected,
                "{}",
                String::from_utf8_lossy(variant)
            );
        }
    }
    let report = format!("It hangs, and then the\nend is near:\n```asm\n{LISTING}```\nThanks\n");
    assert_eq!(outcome(report.as_bytes()), json!([["hazard", "raw-ss", 8]]));
}

#[test]
fn a_listing_without_its_heading_keeps_its_outputs() {
    let log = sample("mesa-26.1.a630.log");
    let excerpt: Vec<_> = log.lines().skip(2).take(11).collect();
    assert_eq!(
        outcome(excerpt.join("\n").as_bytes()),
        json!([["hazard", "end-outputs", 7]])
    );
}

#[test]
fn a_dump_names_its_gpu_and_stages() {
    let verdicts = check("", sample("cffdump.log").as_bytes());
    let named: Vec<_> = verdicts
        .iter()
        .map(|verdict| json!([verdict["gpu"], verdict["stage"]]))
        .collect();
    assert_eq!(
        named,
        [json!(["a660", "vertex"]), json!(["a660", "fragment"])]
    );
}

#[test]
fn what_is_cut_off_or_edited_is_not_a_pass() {
    let log = sample("mesa-26.1.a630.log");
    let dump = sample("cffdump.log");
    let packed = gzipped(log.as_bytes());
    let cases = [
        (
            log[..log.find("; VERT: outputs").unwrap()].into(),
            "error",
            "is cut off",
        ),
        (
            log[..log.find("Native").unwrap()].into(),
            "error",
            "holds no shader",
        ),
        (
            log.replace("MESA: info: mov.u32u32 r0.x, c0.x\n", "")
                .into_bytes(),
            "error",
            "lines were lost",
        ),
        (
            packed[..packed.len() - 9].to_vec(),
            "error",
            "cannot be read or unpacked",
        ),
        (
            dump[..dump.find("\tStats").unwrap()]
                .replace("] add", "] (ss)add")
                .into_bytes(),
            "error",
            "differs from the raw word",
        ),
        (
            format!(
                "{log}{}{}",
                "\n".repeat(12),
                &log[log.find("MESA: info: br").unwrap()..]
            )
            .into_bytes(),
            "error",
            "heading is cut off",
        ),
        (
            b"rcp r1.x, r0.x\n".to_vec(),
            "inconclusive",
            "may be cut off",
        ),
    ];
    for (content, status, cause) in cases {
        let last = check("", &content).pop().unwrap();
        assert!(
            last["status"] == status && last["message"].as_str().unwrap().contains(cause),
            "{cause}: {last}"
        );
    }
}

#[test]
fn a_long_log_is_streamed_with_its_line_numbers() {
    let log = sample("mesa-26.1.a630.log");
    let filler = format!("MESA: info: {}\n", "x".repeat(987)).repeat(9000);
    let line = log.lines().count() + 9000 + 9;
    assert_eq!(
        outcome(
            [&log, &filler, &log]
                .map(String::as_str)
                .concat()
                .as_bytes()
        )[2],
        json!(["hazard", "end-outputs", line])
    );
}

#[test]
fn waste_is_named_with_what_it_costs() {
    let verdict = &check(
        "--waste --gpu a630",
        b"@localsize 1, 1, 1\n(sy)(nop3) add.u r1.x, r0.x, 1\nend\n",
    )[0];
    let fixes: Vec<_> = verdict["findings"]
        .as_array()
        .unwrap()
        .iter()
        .map(|finding| &finding["fix"])
        .collect();
    assert_eq!(
        json!([verdict["status"], fixes]),
        json!(["pass", ["remove (sy)", "remove 3 nops"]])
    );
    assert_eq!(
        verdict["waste"],
        json!({"flags": 1, "nops": 3, "estimated_cycles": 3, "cycles": 3})
    );
}

/// Also under a cap on the address space, a shader within the limits runs and one beyond them is
/// refused by name.
#[test]
fn limits_hold_in_a_gigabyte() {
    let folder = Folder::with(&[
        ("long.a630.asm", "nop\n".repeat(300_000).as_bytes()),
        (
            "long.mali400.asm",
            "mov.v0 $0 $1\n".repeat(20_000).as_bytes(),
        ),
        ("small.frag", b"void main() { gl_FragColor = vec4(0.5); }"),
    ]);
    std::fs::File::create(folder.path("huge.bin"))
        .unwrap()
        .set_len(65 << 20)
        .unwrap();
    let cases = [
        ("check", "long.a630.asm", "262144 instructions at most"),
        ("check", "long.mali400.asm", "16384 instructions at most"),
        ("check", "huge.bin", "over 64 MiB"),
        ("test", "small.frag", "pass"),
    ];
    for (command, file, said) in cases {
        let mut capped = std::process::Command::new("sh");
        capped.args([
            "-c",
            r#"ulimit -v 1000000 && exec "$@""#,
            "sh",
            env!("CARGO_BIN_EXE_shadersim"),
        ]);
        let finished = finish(
            capped
                .args([command, "--verbose", "--jobs=2"])
                .arg(folder.path(file)),
        );
        assert!(
            finished.stdout.contains(said),
            "{file}: {}{}",
            finished.stdout,
            finished.stderr
        );
    }
}

#[test]
fn a_baseline_lets_only_its_own_hazards_through_the_check() {
    let folder = Folder::with(&[
        ("old.asm", LISTING.as_bytes()),
        ("new.asm", LISTING.as_bytes()),
    ]);
    assert_eq!(
        folder.run("check --save-baseline known old.asm").code,
        Some(1)
    );
    let codes = ["old.asm", "old.asm new.asm"]
        .map(|files| folder.run(&format!("check --baseline known {files}")).code);
    assert_eq!(codes, [Some(0), Some(1)]);
}
