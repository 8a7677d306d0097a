//! The vectors in `test-vectors/pp` leave out no opcode and no rule.

use std::collections::BTreeSet;

use crate::pp::{Instruction, Shader, opcodes};

fn texts() -> impl Iterator<Item = String> {
    let files =
        walkdir::WalkDir::new(concat!(env!("CARGO_MANIFEST_DIR"), "/test-vectors/pp")).into_iter();
    let files = files
        .map(Result::unwrap)
        .filter(|entry| entry.file_type().is_file());
    files.map(|entry| std::fs::read_to_string(entry.path()).unwrap())
}

#[test]
fn every_opcode_is_in_a_vector_that_runs() {
    let shaders = texts()
        .filter(|text| text.contains("; expect "))
        .map(|text| Shader::assemble(&text).unwrap());
    let covered: BTreeSet<_> = shaders
        .flat_map(|it| it.instructions)
        .flat_map(|it| Instruction::opcodes(&it))
        .collect();
    let missing: Vec<_> = opcodes()
        .map(|(name, _)| name)
        .filter(|name| !covered.contains(name))
        .collect();
    assert!(missing.is_empty(), "{missing:?}");
}

#[test]
fn every_rule_is_broken_by_a_vector() {
    let all: String = texts().collect();
    let is_expected = |id: &str| {
        [" ", "\n"]
            .iter()
            .any(|end| all.contains(&format!(": {id}{end}")))
    };
    let missing: Vec<_> = crate::rule::of_pp()
        .iter()
        .map(|rule| rule.id.name())
        .filter(|id| !is_expected(id))
        .collect();
    assert!(missing.is_empty(), "{missing:?}");
}
