//! What the prover refuses, and that it says so.

use std::fmt::Write;

use shadersim::BoundShader;
use shadersim_equiv::{Obstacle, Unproved, prove};

const INTERFACE: &str = "@in(r0.x) a (wrmask=0x3)\n@out(r1.x) out (wrmask=0x1)\n";

fn assembled(gpu: &str, listing: &str) -> BoundShader {
    BoundShader::assemble(gpu.parse().unwrap(), listing).unwrap()
}

fn against_itself(listing: &str) -> Result<(), Unproved> {
    let shader = assembled("a630", listing);
    prove((&shader).into(), (&shader).into()).map(|_| ())
}

#[test]
fn a_proof_that_needs_too_much_work_names_the_limit() {
    let mut listing = format!("{INTERFACE}mova a0.x, hr0.x\n");
    listing += &"add.u r1.x, r1.x, 1\nmov.u32u32 r<a0.x + 4>, r1.x\n".repeat(30_000);
    let unproved = against_itself(&(listing + "end\n")).unwrap_err();
    assert_eq!(unproved.obstacle, Obstacle::WorkLimit);
    assert!(unproved.reason.contains("6000000 steps"), "{unproved}");
}

#[test]
fn thousands_of_branches_in_a_row_are_within_the_limit() {
    let mut listing = format!("{INTERFACE}mov.u32u32 r1.x, r0.x\n");
    for label in 0..3000 {
        let code = "cmps.f.lt p0.x, r1.x, r0.y";
        writeln!(
            listing,
            "{code}\nbr p0.x, #l{label}\nrcp r1.x, r1.x\nl{label}:\n(jp)nop"
        )
        .unwrap();
    }
    assert_eq!(against_itself(&(listing + "end\n")), Ok(()));
}

#[test]
fn branches_and_loops_that_are_nested_too_deep_are_refused() {
    let nest = |opening: &str, closing: &str| {
        let level = |text: &str, depth: usize| text.replace('N', &depth.to_string());
        let openings = String::from_iter((0..2000).map(|depth| level(opening, depth)));
        let closings = String::from_iter((0..2000).rev().map(|depth| level(closing, depth)));
        against_itself(&format!("{INTERFACE}{openings}{closings}end\n"))
            .unwrap_err()
            .obstacle
    };
    let branch = "rcp r0.x, r0.x\ncmps.f.lt p0.x, r0.x, r0.y\nbr p0.x, #lN\n";
    let label = "lN:\n(jp)add.f r1.x, r0.x, r0.y\n";
    assert_eq!(nest(branch, label), Obstacle::WorkLimit);
    assert_eq!(nest(label, branch), Obstacle::IrregularFlow);
}

#[test]
fn code_without_results_is_never_proved() {
    let unproved = against_itself("add.f r1.x, r0.x, r0.y\nend\n").unwrap_err();
    assert_eq!(unproved.obstacle, Obstacle::NoResults);
}

#[test]
fn code_for_two_chips_is_never_proved() {
    let listing = format!("{INTERFACE}rcp r1.x, r0.x\nend\n");
    let [a, b] = ["a530", "a630"].map(|gpu| assembled(gpu, &listing));
    let unproved = prove((&a).into(), (&b).into()).unwrap_err();
    assert_eq!(unproved.obstacle, Obstacle::OtherState);
}
