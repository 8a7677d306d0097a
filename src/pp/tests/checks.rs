//! The static check and the interpreter test each other.

use std::collections::BTreeSet;

use super::{for_each_seed, generate};
use crate::RunOptions;
use crate::pp::exec::run_quad;
use crate::rule::RuleId;

#[test]
fn whatever_a_run_finds_the_static_check_finds() {
    let mut confirmed = BTreeSet::new();
    for_each_seed(1500, |rng| {
        let shader = generate::program(rng);
        let known = shader.check().unwrap();
        let options = RunOptions {
            cycle_limit: 200,
            ..RunOptions::default()
        };
        let (_, record) = run_quad(&shader, &options, None);
        // An index that is computed, and out of range, shows only in a run.
        for seen in record
            .own_findings()
            .filter(|seen| !matches!(seen.id, RuleId::MissingInput | RuleId::StackRange))
        {
            let is_known = known
                .iter()
                .any(|it| (it.instruction, it.id) == (seen.instruction, seen.id));
            assert!(
                is_known,
                "only the run finds {seen:?} in\n{}",
                shader.listing()
            );
            confirmed.insert(seen.id);
        }
    });
    let expected = [
        RuleId::SelectCondition,
        RuleId::UnwrittenOutput,
        RuleId::UnwrittenRegister,
        RuleId::UnwrittenTemporary,
    ];
    assert_eq!(confirmed, expected.into());
}
