//! `run`, `stats` and `report`: cycles as users see them.

use std::fs;

use pretty_assertions::assert_eq;
use serde_json::{Value, json};

use crate::common::Folder;
use crate::common::browser::title_after;

const SLOW: &[u8] = b"rcp r0.x, r1.x\n(ss)add.f r0.y, r0.x, r0.x\n(rpt1)nop\nend\n";
const FAST: &[u8] = b"rcp r0.x, r1.x\n(rpt1)nop\n(ss)add.f r0.y, r0.x, r0.x\nend\n";

#[test]
fn a_run_charges_each_stall_to_both_instructions() {
    let folder = Folder::with(&[("a.asm", SLOW)]);
    let text = folder.run("run --gpu a630 --timeline a.asm").stdout;
    for part in [
        "   2      1      1      9  (ss) line 1 | (ss)add.f r0.y, r0.x, r0.x\n",
        "cycles: 14 = 5 issue + 9 stall, in 1 wave\n",
        "    1  IeeeeeeeeE.     rcp r0.x, r1.x\n    2  .=========I     (ss)add.f",
    ] {
        assert!(text.contains(part), "no {part:?} in\n{text}");
    }
    let timing = &folder.run("run --gpu a630 --format json a.asm").objects()[0]["timing"][0];
    assert_eq!(
        timing["stalls"],
        json!([{"waiter": 1, "producer": 0, "cause": "ss", "cycles": 9}])
    );
}

#[test]
fn a_trace_has_every_cycle_on_its_issue_track() {
    let folder = Folder::with(&[("a.asm", SLOW)]);
    assert_eq!(
        folder.run("run --gpu a630 --trace t.json a.asm").code,
        Some(0)
    );
    let trace: Value = serde_json::from_slice(&fs::read(folder.path("t.json")).unwrap()).unwrap();
    let spans = trace["traceEvents"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|event| event["ph"] == "X");
    let spans = Value::from_iter(
        spans.map(|span| json!([span["tid"], span["cat"], span["ts"], span["dur"]])),
    );
    let expected = json!([
        [1, "issue", 0, 1],
        [2, "sfu", 0, 10],
        [1, "stall", 1, 9],
        [1, "issue", 10, 1],
        [1, "nop", 11, 2],
        [1, "issue", 13, 1]
    ]);
    assert_eq!(spans, expected);
}

#[test]
fn a_model_file_changes_the_simulation_but_not_mesas_estimate() {
    let folder = Folder::with(&[
        ("a.asm", SLOW),
        ("m", b"format = 1\nir3.sfu = 30"),
        ("bad", b"format = 1\nsfu = 30"),
    ]);
    let line = folder.run("stats --gpu a630 --model m a.asm").stdout;
    assert!(
        line.contains(" 10 sstall,") && line.contains(" 29 ss-stall-cycles,"),
        "{line}"
    );
    let refused = folder.run("stats --gpu a630 --model bad a.asm");
    assert!(
        refused.code == Some(2) && refused.stderr.contains("line 2: unknown field `sfu`"),
        "{}",
        refused.stderr
    );
}

#[test]
fn a_shader_that_does_not_finish_has_the_same_counters_as_zeros() {
    let folder = Folder::with(&[("a.asm", SLOW), ("b.asm", b"again:\njump #again\nend\n")]);
    let run = folder.run("stats --gpu a630 --cycle-limit 100 a.asm b.asm");
    let names = |line: &str| {
        line.split(", ")
            .map(|it| it.rsplit(' ').next().unwrap().to_owned())
            .collect::<Vec<_>>()
    };
    let (ran, endless) = run.stdout.trim_end().split_once('\n').unwrap();
    assert_eq!(names(ran), names(endless));
    assert!(
        endless.contains(" 0 cycles,") && run.stderr.contains("1 of the shaders did not run"),
        "{}",
        run.stderr
    );
    assert!(
        !folder
            .run("stats --gpu a630 --static a.asm")
            .stdout
            .contains("cycles")
    );
}

/// Four shaders fall by 1, 2, 3 and 4 from 10: a mean of 2.5, with a standard error of 0.6455 and t
/// = 3.1824.
#[test]
fn a_report_has_report_pys_lines_and_the_fossil_form() {
    let file = |values: [u32; 5], only: &str| {
        let lines = values
            .iter()
            .zip('a'..)
            .map(|(value, name)| format!("{name} - FRAG shader: {value} inst, 0 loops\n"));
        lines.collect::<String>() + &format!("{only} - VERT shader: 1 inst, 0 loops\n")
    };
    let before = file([10; 5], "old");
    let after = file([6, 7, 8, 9, 10], "new");
    let folder = Folder::with(&[
        ("before", before.as_bytes()),
        ("after", after.as_bytes()),
        ("empty", b"words\n"),
    ]);
    let expected = "\
instructions helped:   d FRAG:                                           10 -> 9 (-10.00%)
instructions helped:   c FRAG:                                           10 -> 8 (-20.00%)
instructions helped:   b FRAG:                                           10 -> 7 (-30.00%)
instructions helped:   a FRAG:                                           10 -> 6 (-40.00%)

LOST:   old VERT

GAINED: new VERT

total instructions in shared programs: 50 -> 40 (-20.00%)
instructions in affected programs: 40 -> 30 (-25.00%)
helped: 4
HURT: 0
helped stats (abs) min: 1 max: 4 x̄: 2.50 x̃: 2
helped stats (rel) min: 10.00% max: 40.00% x̄: 25.00% x̃: 25.00%
95% mean confidence interval for instructions value: -4.55 -0.45
95% mean confidence interval for instructions %-change: -45.54% -4.46%
Instructions are helped.

LOST:   1
GAINED: 1

Total CPU time (seconds): 0 -> 0
";
    assert_eq!(folder.run("report -c before after").stdout, expected);
    let fossil = "Totals:\nInstrs: 50 -> 40 (-20.00%)\n\n\
        Totals from 4 (80.00% of 5) affected shaders:\nInstrs: 40 -> 30 (-25.00%)\n\nLOST:   1\nGAINED: 1\n";
    assert_eq!(
        folder.run("report --style fossil before after").stdout,
        fossil
    );
    for wrong in ["before empty", "before missing", "-m cycles before after"] {
        assert_eq!(
            folder.run(&format!("report {wrong}")).code,
            Some(2),
            "{wrong}"
        );
    }
}

/// A page on two shaders that get faster and one that gets slower. One has markup for a name.
fn page() -> Folder {
    let folder = Folder::with(&[]);
    for (side, codes) in [
        ("before", [SLOW, FAST, SLOW]),
        ("after", [FAST, SLOW, b"end\n"]),
    ] {
        let names = ["<img>.asm", "b.asm", "c.asm"];
        for (name, code) in names.iter().zip(codes) {
            fs::write(folder.path(name), code).unwrap();
        }
        let lines = folder
            .run(&format!(
                "stats --gpu a630 --listings {side} {}",
                names.join(" ")
            ))
            .stdout;
        fs::write(folder.path(&format!("{side}.txt")), lines).unwrap();
    }
    assert_eq!(
        folder
            .run("report before.txt after.txt -m cycles --html a.html --listings before after")
            .code,
        Some(0)
    );
    folder
}

#[test]
fn names_stay_text_in_the_page() {
    let html = fs::read_to_string(page().path("a.html")).unwrap();
    assert!(
        html.contains("&lt;img&gt;.asm VERT")
            && !html.contains("<img>")
            && html.contains("(ss) line 1 | (ss)add.f")
    );
}

#[test]
#[ignore = "needs chromium"]
fn a_browser_sorts_the_table_and_opens_a_listing() {
    let folder = page();
    let script = "<script>
        const click = () => shaders.querySelectorAll('th button')[1].click();
        const first = () => shaders.tBodies[0].rows[0].cells[0].textContent;
        const firsts = [(click(), first()), (click(), first())];
        window.addEventListener('hashchange', () => {
            document.title = [...firsts, document.querySelector('details[open] summary').textContent, document.images.length];
        });
        shaders.querySelector('a').click();
        </script>";
    assert_eq!(
        title_after(&folder.path("a.html"), script),
        "c.asm VERT,b.asm VERT,b.asm VERT,0"
    );
}
