//! Keeps `docs/ir3-hazards.md` and the test vectors in step with `isa/ir3/rules.toml`.

use std::fmt::Write;
use std::fs;
use std::path::Path;

use pretty_assertions::assert_eq;
use shadersim::Severity;
use shadersim::rule::{Rule, RuleId};
use walkdir::WalkDir;

const INTRODUCTION: &str = "\
# The hazard rules of ir3

Made from [`isa/ir3/rules.toml`](../isa/ir3/rules.toml) by `SHADERSIM_BLESS=1 cargo test --test ir3_rules`.
`shadersim check --explain RULE` prints one rule, and [`test-vectors/ir3/rules/`](../test-vectors/ir3/rules) has code that
breaks it, beside a mended twin.

A wave issues in order and has no interlocks. A result of the vector ALU needs a number of slots; every other unit needs
`(ss)` or `(sy)`. The rules come from Mesa, whose knowledge is reverse-engineered, and none was tested on a GPU here. Paths
are under `src/freedreno/` in Mesa 26.1.6.

| Class | Meaning |
|---|---|
| hw | Mesa's documents, comments or tests give it as the hardware's behaviour. |
| wa | Mesa works around a failure. |
| policy | Mesa is cautious, or gives no reason. It is never an error. |
| model | A guard of shadersim's own. |

The a650 class is a621, a623 and a650. The a660 class is a643, a644, a660, a663 and a690. a8xx is a810, a829, a830,
a840 and x2-85.
";

fn page() -> Result<String, std::fmt::Error> {
    let mut page = INTRODUCTION.to_owned();
    for (title, severity) in [("Errors", Severity::Error), ("Warnings", Severity::Warning)] {
        write!(
            page,
            "\n## {title}\n\n| Rule | Class | GPUs | Statement | Evidence |\n|---|---|---|---|---|\n"
        )?;
        for rule in shadersim::rule::of_ir3()
            .iter()
            .filter(|rule| rule.severity == severity)
        {
            let [statement, evidence] =
                [&rule.statement, &rule.evidence].map(|text| text.trim().replace('<', "\\<"));
            writeln!(
                page,
                "| `{}` | {} | {} | {statement} | {evidence} |",
                rule.id, rule.class, rule.gpus
            )?;
        }
    }
    Ok(page)
}

#[test]
fn the_manual_states_the_rules() {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("docs/ir3-hazards.md");
    if std::env::var_os("SHADERSIM_BLESS").is_some() {
        fs::write(&path, page().unwrap()).unwrap();
    }
    assert_eq!(fs::read_to_string(path).unwrap(), page().unwrap());
}

#[test]
fn every_rule_of_the_machine_has_a_vector_that_breaks_it_and_a_twin_that_does_not() {
    let files = WalkDir::new(Path::new(env!("CARGO_MANIFEST_DIR")).join("test-vectors/ir3/rules"));
    let paths = files
        .into_iter()
        .map(|entry| entry.unwrap().path().display().to_string());
    let has_twin = |path: &String| {
        path.contains("-bad.") && Path::new(&path.replace("-bad.", "-ok.")).exists()
    };
    let texts: String = paths
        .filter(has_twin)
        .map(|path| fs::read_to_string(path).unwrap())
        .collect();
    // Only a driver can make a buffer read-only, so the memory's own tests cover that rule.
    let needs_vector = |rule: &&Rule| rule.class != "model" && rule.id != RuleId::ReadOnly;
    let lacking = shadersim::rule::of_ir3()
        .iter()
        .filter(needs_vector)
        .filter(|rule| !texts.contains(&format!(": {}\n", rule.id)));
    assert_eq!(
        lacking.map(|rule| rule.id.name()).collect::<Vec<_>>(),
        [""; 0]
    );
}
