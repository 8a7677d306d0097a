//! What the commands say of Fossilize archives, SPIR-V and CSVs where there is no Mesa.

mod common;
#[path = "../../input/tests/common/fossils.rs"]
mod fossils;

use self::common::Folder;
use self::fossils::{Archive, compute, module};

const GLSL: &[u8] = b"void main() { gl_FragColor = gl_FragCoord; }";

fn folder() -> Folder {
    let mut archive = Archive::basic();
    archive.add("computePipelines", 1, compute());
    archive.add("computePipelines", 2, compute());
    let module = module("lit.frag");
    Folder::with(&[
        ("a.foz", &archive.bytes()),
        ("b.spv", &module),
        ("c.frag", GLSL),
    ])
}

#[test]
fn commands_that_run_shaders_name_those_that_take_such_files() {
    let folder = folder();
    for command in ["test", "reduce -o out", "run", "asm -o out", "prove b.spv"] {
        for file in ["a.foz", "b.spv"] {
            let run = folder.run(&format!("{command} {file}"));
            let words = run.stdout + &run.stderr;
            assert_eq!(run.code, Some(2), "{command}: {words}");
            assert!(
                words.contains("only `check`, `stats`, `compare`"),
                "{command}: {words}"
            );
        }
    }
}

#[test]
fn a_compiler_that_cannot_take_them_says_so_once_for_each_file() {
    let folder = folder();
    let cases = [
        ("check", "the built-in compiler takes no SPIR-V"),
        (
            "compare builtin builtin",
            "the built-in compiler takes no SPIR-V",
        ),
        (
            "check --gpu mali400 --compiler mesa:26.1",
            "a6xx and later, and not mali400",
        ),
        (
            "check --gpu a530 --compiler mesa:26.1",
            "a6xx and later, and not a530",
        ),
    ];
    for (command, words) in cases {
        let run = folder.run(&format!("{command} --format json a.foz b.spv"));
        assert_eq!(
            (run.code, run.statuses()),
            (Some(3), vec!["unsupported".to_owned(); 2])
        );
        assert_eq!(run.stdout.matches(words).count(), 2, "{}", run.stdout);
    }
    let run = folder.run("check --compiler mesa:26.1 a.foz");
    assert_eq!(run.code, Some(2));
    assert!(run.stderr.contains("mesa install"), "{}", run.stderr);
}

#[test]
fn in_a_folder_they_do_not_fail_the_glsl_beside_them() {
    let folder = folder();
    let run = folder.run("check --format json .");
    assert_eq!(run.code, Some(0));
    assert_eq!(run.statuses()[..3], ["skip", "skip", "pass"]);

    let of_shard = |shard| {
        folder
            .run(&format!("check --format json --shard {shard}/3 ."))
            .statuses()
    };
    assert_eq!((1..=3).flat_map(of_shard).count(), run.statuses().len());
    let tested = folder.run("test .");
    assert_eq!(tested.code, Some(0));
    assert!(
        tested.stderr.contains("passed over: 2"),
        "{}",
        tested.stderr
    );
}

#[test]
fn report_reads_the_csv_that_stats_writes() {
    let folder = Folder::with(&[]);
    for (side, code) in [("before", "nop\nend\n"), ("after", "(rpt2)nop\nend\n")] {
        folder.write("a,b.asm", code);
        let run = folder.run("stats --gpu a630 --stage fragment --format csv a,b.asm");
        assert!(
            run.stdout
                .starts_with("Database,Pipeline type,Pipeline hash,")
        );
        assert!(
            run.stdout.contains("\n\"a,b.asm\",GRAPHICS,1,0,0,0,FS,"),
            "{}",
            run.stdout
        );
        folder.write(side, &run.stdout);
    }
    let run = folder.run("report --style fossil before after");
    assert!(
        run.stdout.contains("Instrs: 2 -> 4 (+100.00%)"),
        "{}{}",
        run.stdout,
        run.stderr
    );
    assert!(folder.run("merge before after").stderr.contains("`cat`"));

    folder.write("c.frag", str::from_utf8(GLSL).unwrap());
    assert_eq!(
        folder.run("stats --gpu mali400 --format csv c.frag").code,
        Some(3)
    );
}
