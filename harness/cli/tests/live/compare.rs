//! `compare` on real Mesa. Its patches are settings, another release, and code that Mesa is told to
//! use in place of its own.

use std::fs;
use std::path::Path;

use libtest_mimic::Trial;
use pretty_assertions::assert_eq;
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::common::browser::title_after;
use crate::common::{Finished, finish, shadersim, vectors};

pub fn trials() -> Vec<Trial> {
    let tests: [(&str, fn()); 10] = [
        (
            "compare proves what only a special draw shows",
            a_wrong_second_colour_is_not_proved,
        ),
        (
            "compare names a wrong instruction",
            a_wrong_instruction_is_named,
        ),
        (
            "compare sees a new fault beside an old one",
            an_old_fault_hides_no_new_one,
        ),
        (
            "compare notices that an override has changed",
            the_cache_follows_the_content,
        ),
        ("compare counts what is fixed", a_fault_of_before_is_fixed),
        ("compare labels known bugs", a_known_bug_fails_with_its_name),
        (
            "compare is green on an unchanged Mesa",
            an_unchanged_mesa_is_green,
        ),
        (
            "compare takes a new refusal for a crash",
            a_new_refusal_is_broken_and_can_be_reduced,
        ),
        (
            "compare saves what its fuzzer finds",
            a_generated_finding_replays,
        ),
        (
            "compare's page leads a browser to the culprit",
            a_browser_finds_the_culprit,
        ),
    ];
    tests
        .into_iter()
        .map(|(name, test)| crate::trial(name, test))
        .collect()
}

const TEST: &str = "[require]\nGLSL >= 1.30\n[fragment shader]
uniform float a, b;
void main() {
    vec2 p = gl_FragCoord.xy * 0.01;
    gl_FragColor = vec4(min(p.x, a), max(p.y, b), sqrt(p.x + p.y) * 0.25 + p.x, 1.0);
}
[test]\nuniform float a 0.5\nuniform float b 0.25\ndraw rect -1 -1 2 2\n";

/// A folder with a test in it, and Mesa's code for that.
struct Bench {
    folder: TempDir,
    /// The name under which Mesa looks for other code.
    hash: String,
    code: Vec<String>,
}

impl Bench {
    fn new(test: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("a.shader_test"), test).unwrap();
        let mut runner = shadersim(
            "exec --gpu a630 --compiler mesa:26.1 -- shader_runner a.shader_test -auto -fbo",
        );
        let log = finish(
            runner
                .current_dir(&folder)
                .env("IR3_SHADER_DEBUG", "disasm"),
        )
        .stderr;
        let log = log.replace("MESA: info: ", "");
        let listing = log
            .rsplit_once("Native code for unnamed FRAG shader GLSL")
            .expect(&log)
            .1;
        let mut lines = listing
            .lines()
            .take_while(|line| !line.contains("outputs:"));
        let hash = lines
            .next()
            .unwrap()
            .rsplit([' ', ':'])
            .nth(1)
            .unwrap()
            .to_owned();
        let code = lines
            .filter(|line| !line.starts_with([';', 'S']))
            .map(str::to_owned)
            .collect();
        Self { folder, hash, code }
    }

    /// The SPEC of a Mesa whose code has each first text replaced by the second.
    fn patched(&self, name: &str, edits: &[[&str; 2]]) -> String {
        let mut code = self.code.join("\n") + "\n";
        for [old, new] in edits {
            assert!(code.contains(old), "no {old} in\n{code}");
            code = code.replacen(old, new, 1);
        }
        let folder = self.folder.path().join(name);
        fs::create_dir_all(&folder).unwrap();
        fs::write(folder.join(format!("{}.asm", self.hash)), code).unwrap();
        format!("mesa:26.1,IR3_SHADER_OVERRIDE_PATH={name}")
    }

    fn compare(&self, arguments: &str) -> Value {
        let run = compare(
            self.folder.path(),
            &format!("--gpu a630 {arguments} a.shader_test --format json"),
        );
        assert_eq!(run.objects().len(), 1, "{}", run.stderr);
        run.objects().remove(0)
    }
}

const WRONG_MIN: [&str; 2] = ["min.f", "add.f"];
const WRONG_MAX: [&str; 2] = ["max.f", "mul.f"];
const LOST_FLAG: [&str; 2] = ["(ss)", ""];

fn compare(folder: &Path, arguments: &str) -> Finished {
    finish(shadersim(&format!("compare {arguments}")).current_dir(folder))
}

fn of_regression(name: &str, arguments: &str) -> Finished {
    let folder = tempfile::tempdir().unwrap();
    let test = vectors(&format!("live/regressions/{name}.shader_test"));
    fs::copy(test, folder.path().join("a.shader_test")).unwrap();
    compare(
        folder.path(),
        &format!("{arguments} a.shader_test --format json"),
    )
}

fn a_wrong_instruction_is_named() {
    let bench = Bench::new(TEST);
    let after = bench.patched("after", &[WRONG_MIN]);
    let verdict = bench.compare(&format!("mesa:26.1 {after}"));
    let instructions = bench
        .code
        .iter()
        .filter(|line| !line.starts_with('@') && !line.ends_with(':'));
    let index = instructions
        .into_iter()
        .position(|line| line.contains("min.f"));
    assert_eq!(
        json!([
            verdict["change"],
            verdict["status"],
            verdict["culprit"]["index"]
        ]),
        json!(["broken", "mismatch", index])
    );

    let saved = verdict["saved"].as_str().unwrap();
    for (compiler, code) in [("mesa:26.1", 0), (&*after, 1)] {
        let mut replay = shadersim(&format!("test --compiler {compiler} {saved}"));
        assert_eq!(finish(replay.current_dir(&bench.folder)).code, Some(code));
    }
}

fn a_wrong_second_colour_is_not_proved() {
    let bench = Bench::new("[require]\nGLSL >= 3.30\n[vertex shader passthrough]\n[fragment shader]
#version 330
uniform float a;
layout(location = 0, index = 0) out vec4 first;
layout(location = 0, index = 1) out vec4 second;
void main() { first = vec4(max(gl_FragCoord.y * 0.1, a)); second = vec4(min(gl_FragCoord.x * 0.1, a)); }
[test]\nuniform float a 0.5\ndraw rect -1 -1 2 2\n");
    for (edit, change) in [(["min.f", "(sy)min.f"], "proved"), (WRONG_MIN, "broken")] {
        let after = bench.patched("after", &[edit]);
        let verdict = bench.compare(&format!("mesa:26.1 {after}"));
        assert_eq!(verdict["change"], change, "{verdict}");
    }
}

fn an_old_fault_hides_no_new_one() {
    let bench = Bench::new(TEST);
    let before = bench.patched("before", &[WRONG_MIN]);
    for (new, status) in [(WRONG_MAX, "mismatch"), (LOST_FLAG, "hazard")] {
        let after = bench.patched("after", &[WRONG_MIN, new]);
        let verdict = bench.compare(&format!("{before} {after}"));
        assert_eq!(
            json!([verdict["change"], verdict["status"]]),
            json!(["broken", status]),
            "{verdict}"
        );
    }
    let after = bench.patched("after", &[WRONG_MIN, ["max.f", "(sy)max.f"]]);
    let verdict = bench.compare(&format!("{before} {after}"));
    assert_ne!(verdict["change"], "broken", "{verdict}");
}

fn the_cache_follows_the_content() {
    let bench = Bench::new(TEST);
    let harmless = ["max.f", "(sy)max.f"];
    for (edit, change) in [
        (WRONG_MIN, "fixed"),
        (WRONG_MIN, "fixed"),
        (harmless, "proved"),
    ] {
        let before = bench.patched("before", &[edit]);
        assert_eq!(
            bench.compare(&format!("{before} mesa:26.1"))["change"],
            change
        );
    }
}

fn a_fault_of_before_is_fixed() {
    for (sides, code, change) in [
        ("mesa:25.0 mesa:26.1", 0, "fixed"),
        ("mesa:26.1 mesa:25.0", 1, "broken"),
    ] {
        let run = of_regression("sync-lost-at-prede", &format!("--gpu a630 {sides}"));
        assert_eq!(
            json!([run.code, run.objects()[0]["change"]]),
            json!([code, change])
        );
    }
}

fn a_known_bug_fails_with_its_name() {
    for (name, arguments) in [
        (
            "fill-covers-live-register",
            "--gpu a630 mesa:26.1 mesa:26.1,spillall",
        ),
        (
            "derivative-after-discard",
            "--gpu a630 mesa:26.1 mesa:26.1,spillall",
        ),
        (
            "shared-atomic-source-overwritten",
            "--gpu a630 mesa:25.0 mesa:26.1",
        ),
        (
            "fill-before-spill",
            "--gpu mali400 mesa:26.1 mesa:26.1,LIMA_PPIR_FORCE_SPILLING=4",
        ),
        ("product-left-behind", "--gpu mali400 builtin mesa:26.1"),
    ] {
        let run = of_regression(name, arguments);
        assert_eq!(
            json!([run.code, run.objects()[0]["known_bug"]]),
            json!([1, name])
        );
    }

    // The reader of this fill loads a uniform, so the fill has an instruction of its own.
    let folder = tempfile::tempdir().unwrap();
    let test = "[require]\nGLSL >= 1.10\n[vertex shader]
varying vec2 place;
void main() { gl_Position = gl_Vertex; place = gl_Vertex.xy; }
[fragment shader]
uniform vec4 bounds;
varying vec2 place;
void main() { gl_FragColor = max(bounds.xy, min(bounds.zw, place)).xyxy; }\n";
    fs::write(folder.path().join("a.shader_test"), test).unwrap();
    let run = compare(
        folder.path(),
        "--gpu mali400 mesa:26.1 mesa:26.1,LIMA_PPIR_FORCE_SPILLING=3 a.shader_test --format json",
    );
    assert_eq!(run.objects()[0]["known_bug"], "fill-before-spill");
}

/// The job of `docs/ci.md`, on the shaders that show Mesa's own bugs.
fn an_unchanged_mesa_is_green() {
    let folder = tempfile::tempdir().unwrap();
    let corpus = vectors("live/regressions");
    for shard in [1, 2] {
        let arguments = format!(
            "--gpu a530,a660,mali400 mesa:26.1 mesa:26.1 {} --fuzz 6 --seed 7 --shard {shard}/2 --format json",
            corpus.display()
        );
        let run = compare(folder.path(), &arguments);
        assert_eq!(run.code, Some(0), "{}", run.stderr);
        fs::write(folder.path().join(format!("{shard}.json")), run.stdout).unwrap();
    }
    let mut merge = shadersim("merge 1.json 2.json --format markdown --html a.html");
    let merged = finish(merge.current_dir(&folder));
    assert_eq!(merged.code, Some(0));
    assert!(
        merged.stdout.contains("the patch was not exercised"),
        "{}",
        merged.stdout
    );
}

/// lima fails many programs that the built-in compiler gets right.
fn a_generated_finding_replays() {
    let folder = tempfile::tempdir().unwrap();
    let mut campaign = shadersim(
        "fuzz --gpu mali400 --compiler mesa:26.1 --against builtin --count 12 --reduce-time 2 --out found --format json",
    );
    let run = finish(campaign.current_dir(&folder));
    assert_eq!(run.code, Some(1), "{}", run.stderr);
    let replayed = compare(folder.path(), "builtin mesa:26.1 found --format json").verdicts();
    assert!(!replayed.is_empty());
    for verdict in replayed {
        assert_eq!(verdict["change"], "broken", "{verdict}");
    }
}

fn a_new_refusal_is_broken_and_can_be_reduced() {
    let folder = tempfile::tempdir().unwrap();
    let test = vectors("live/harness/no-such-extension.shader_test");
    fs::copy(test, folder.path().join("a.shader_test")).unwrap();
    let run = compare(
        folder.path(),
        "--gpu a630 builtin mesa:26.1 a.shader_test --format json",
    );
    assert_eq!(run.statuses(), ["crash"]);

    let mut reduce =
        shadersim("reduce --compiler mesa:26.1 --before builtin a.shader_test -o b.shader_test");
    let run = finish(reduce.current_dir(&folder));
    assert_eq!(run.code, Some(0), "{}", run.stderr);
}

fn a_browser_finds_the_culprit() {
    let bench = Bench::new(TEST);
    let after = bench.patched("<img>", &[WRONG_MIN]);
    bench.compare(&format!("mesa:26.1 {after} --html a.html"));
    let script = "<script>
        const row = document.querySelector('tr.culprit');
        const wasHidden = !row.checkVisibility();
        window.addEventListener('hashchange', () => {
            const opcodes = [...row.cells].map(cell => cell.textContent.match(/[a-z]+\\.f/) ?? '');
            document.title = [wasHidden, row.checkVisibility(), ...opcodes, document.images.length];
        });
        document.querySelector('a').click();
        </script>";
    assert_eq!(
        title_after(&bench.folder.path().join("a.html"), script),
        "true,true,min.f,,add.f,0"
    );
}
