//! What an observer hears.

use pretty_assertions::assert_eq;

use super::{for_each_seed, generate};
use crate::RunOptions;
use crate::machine::observer::Direction;
use crate::pp::exec::run_quad;
use crate::pp::semantics::numbering::MULTIPLIERS;
use crate::pp::{Register, Scalar, Shader};
use crate::storage::Storage;
use crate::trace::{Selection, Trace, Traced};

#[test]
fn a_trace_holds_the_values_that_were_read_and_written() {
    let shader = Shader::assemble("mov.s0 $0.y ^const0.x, const0 0.375 0 0 0, stop\n").unwrap();
    let mut trace = Trace::of(Selection::Nth(0));
    run_quad(&shader, &RunOptions::default(), Some(&mut trace));

    let traced = |direction, register, lane| Traced {
        direction,
        operations: MULTIPLIERS.start..MULTIPLIERS.start + 1,
        place: Storage::Lane(Scalar { register, lane }),
        value: Some(0.375_f32.to_bits()),
    };
    let values = &trace.lanes[0].steps[0].values;
    assert!(
        values.contains(&traced(Direction::Read, Register::CONST0, 0)),
        "{values:?}"
    );
    assert!(
        values.contains(&traced(Direction::Write, Register(0), 1)),
        "{values:?}"
    );
}

#[test]
fn an_observed_run_computes_and_counts_the_same() {
    let options = RunOptions {
        cycle_limit: 2000,
        timing: true,
        ..RunOptions::default()
    };
    for_each_seed(200, |random| {
        let shader = generate::program(random);
        let (observed, _) = run_quad(&shader, &options, Some(&mut Trace::default()));
        let (plain, _) = run_quad(&shader, &options, None);
        // As text, a NaN equals itself.
        assert_eq!(format!("{observed:?}"), format!("{plain:?}"), "{shader:?}");
    });
}
