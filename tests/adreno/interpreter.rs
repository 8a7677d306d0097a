//! The interpreter against its plain twin, and against the static checker.

use std::collections::BTreeSet;

use pretty_assertions::assert_eq;
use shadersim::ir3::Opcode;
use shadersim::ir3::exec::Core;
use shadersim::ir3::semantics::is_known;
use shadersim::{Finding, RunOptions};

use crate::{execute_vectors, for_each_seed, generate, impatient};

#[test]
fn blocks_agree_with_their_plain_twin() {
    let mut options = RunOptions::default();
    options.timing = true;
    for_each_seed(400, |random| {
        let (shader, text) = generate::shader(random);
        let [fast, plain] =
            [Core::new, Core::plain].map(|core| shader.run_counted(core(&shader, &options), None));
        assert_eq!(fast.0.fault, None, "{text}");
        assert_eq!(fast, plain, "on {}:\n{text}", shader.profile.name);
    });
}

/// Where one instruction breaks several rules that one fix mends, the check names only one of them.
#[test]
fn a_dynamic_hazard_is_also_a_static_one() {
    let mut rules = BTreeSet::new();
    for_each_seed(1000, |random| {
        let (shader, text) = generate::shader(random);
        let every_use = shader.check_every_use().unwrap();
        let check_fails = shader.check().unwrap().iter().any(Finding::is_error);
        for seen in shader
            .run(&RunOptions::default())
            .findings
            .into_iter()
            .filter(Finding::is_error)
        {
            let is_found = every_use
                .iter()
                .any(|found| found.is_error() && found.instruction == seen.instruction);
            let gpu = &shader.profile.name;
            let line = shader.source_lines[seen.instruction];
            assert!(
                is_found && check_fails,
                "on {gpu}, only the run finds {seen:?}, on line {line} of\n{text}"
            );
            rules.insert(seen.rule);
        }
    });
    assert!(rules.len() >= 12, "the shaders break only {rules:?}");
}

#[test]
fn every_executed_opcode_is_issued_by_a_vector() {
    let mut unissued: Vec<_> = Opcode::all().filter(|&opcode| is_known(opcode)).collect();
    for (_, shader) in execute_vectors() {
        let (_, counts) = shader.run_counted(Core::new(&shader, &impatient()), None);
        for (instruction, _) in shader
            .instructions
            .iter()
            .zip(counts)
            .filter(|&(_, count)| count > 0)
        {
            unissued.retain(|&opcode| opcode != instruction.opcode);
        }
    }
    assert_eq!(unissued, []);
}
