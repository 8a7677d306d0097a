//! The static check and the interpreter test each other.

use std::collections::BTreeSet;

use super::{for_each_seed, generate};
use crate::RunOptions;
use crate::pp::exec::run_quad;

#[test]
fn whatever_a_run_finds_the_static_check_finds() {
    let mut confirmed = BTreeSet::new();
    for_each_seed(1500, |rng| {
        let shader = generate::program(rng);
        let known = shader.check().unwrap();
        let options = RunOptions { cycle_limit: 200, ..RunOptions::default() };
        let (_, record) = run_quad(&shader, &options);
        // An index that is computed, and out of range, shows only in a run.
        for seen in record.own_findings().filter(|seen| !matches!(seen.rule, "missing-input" | "stack-range")) {
            let is_known = known.iter().any(|it| (it.instruction, it.rule) == (seen.instruction, seen.rule));
            assert!(is_known, "only the run finds {seen:?} in\n{}", shader.listing());
            confirmed.insert(seen.rule);
        }
    });
    let expected = ["select-condition", "unwritten-output", "unwritten-register", "unwritten-temporary"];
    assert_eq!(confirmed, expected.into());
}
