//! Small pairs of shaders, each with one kind of change.

use pretty_assertions::assert_eq;
use shadersim::gpu::{Report, ShaderReport};
use shadersim::trace::Trace;
use shadersim::{BoundShader, RunOptions};

use crate::{Alignment, Culprit, Focus, Graph, Likeness, culprit, feed};

/// `o = (x + 1) * (x + 2)` for `x = 5`, in instructions 0 to 4.
const PRODUCT: &str = "@out(r3.x) o
    mov.u32u32 r0.x, 5
    add.u r1.x, r0.x, 1
    add.u r2.x, r0.x, 2
    mul.u24 r3.x, r1.x, r2.x
    end";

/// Instruction 3 runs only if `r0.x` is 0, and 5 adds its result.
const BRANCHING: &str = "@out(r3.x) o
    mov.u32u32 r0.x, 5
    cmps.u.ne p0.x, r0.x, 0
    br p0.x, #over
    add.u r0.x, r0.x, 7
    mov.u32u32 r9.x, r0.x
    over:
    (jp)add.u r3.x, r0.x, 1
    end";

const ON_THE_PP: &str = "mov.s0 $1.x ^const0.x, const0 0.25 0 0 0
    mov.s0 $2.x ^const0.x, const0 0.5 0 0 0
    add.v1 $0 $1.xxxx $2.xxxx, stop";

fn traced(text: &str) -> Report {
    let gpu = if text.contains('$') {
        "mali400"
    } else {
        "a630"
    };
    let shader = BoundShader::assemble(gpu.parse().unwrap(), text).unwrap();
    let mut trace = Trace::default();
    assert_eq!(
        shader.run_traced(&RunOptions::default(), &mut trace).fault,
        None
    );
    Report {
        shaders: vec![ShaderReport::of_unbound(shader, Vec::new())],
        trace: Some(trace),
    }
}

fn aligned(before: &str, after: &str) -> Alignment {
    let [before, after] = [before, after].map(|text| Graph::of_report(&traced(text).shaders[0]));
    Alignment::of(before, after)
}

/// The instructions that must run, and those that must be effective.
fn aim(before: &str, after: &str) -> [Vec<usize>; 2] {
    let aim = aligned(before, after).aim();
    [
        aim.to_run.into_iter().collect(),
        aim.to_matter.into_values().collect(),
    ]
}

fn blamed(before: &str, after: &str) -> Culprit {
    culprit(&traced(before), &traced(after), Focus::Anywhere).unwrap()
}

#[test]
fn reordering_asks_nothing_and_renaming_asks_only_for_a_run() {
    let reordered = "@out(r3.x) o
        mov.u32u32 r0.x, 5
        add.u r2.x, r0.x, 2
        (nop2) add.u r1.x, r0.x, 1
        mul.u24 r3.x, r1.x, r2.x
        end";
    assert_eq!(aim(PRODUCT, reordered), [vec![], vec![]]);
    assert_eq!(
        aim(PRODUCT, &PRODUCT.replace("r2.x", "r7.w")),
        [vec![2, 3], vec![]]
    );
}

#[test]
fn a_spill_is_looked_through() {
    let spilled = "@out(r3.x) o
        mov.u32u32 r4.x, 0
        mov.u32u32 r0.x, 5
        add.u r1.x, r0.x, 1
        stp.u32 p[r4.x+8], r1.x, 1
        add.u r2.x, r0.x, 2
        ldp.u32 r1.x, p[r4.x+8], 1
        mul.u24 r3.x, r1.x, r2.x
        end";
    assert_eq!(aim(PRODUCT, spilled), [vec![3, 5], vec![]]);
    let wrong_slot = spilled.replace("r1.x, p[r4.x+8]", "r1.x, p[r4.x+12]");
    assert_eq!(aim(PRODUCT, &wrong_slot)[1], [6]);
    assert_eq!(blamed(PRODUCT, &wrong_slot).instruction, 5);
}

#[test]
fn one_change_does_not_spread_to_what_follows_it() {
    assert_eq!(
        aim(PRODUCT, &PRODUCT.replace("r0.x, 1", "r0.x, 3")),
        [vec![], vec![1]]
    );
    assert_eq!(
        aim(BRANCHING, &BRANCHING.replace("r0.x, 7", "r0.x, 8")),
        [vec![], vec![3]]
    );
}

#[test]
fn where_an_instruction_was_taken_out_its_surroundings_must_run() {
    let [to_run, to_matter] = aim(BRANCHING, &BRANCHING.replace("add.u r0.x, r0.x, 7", "nop"));
    assert!(to_run.contains(&4), "{to_run:?}");
    assert_eq!(to_matter, [5]);
}

#[test]
fn a_wrong_source_is_told_with_both_values() {
    let found = blamed(PRODUCT, &PRODUCT.replace("r1.x, r2.x", "r1.x, r0.x"));
    assert_eq!(found.instruction, 3);
    assert_eq!(
        found.story,
        [
            "3 read r0.x = 5, and should have read 7",
            "2 wrote that value to r2.x and not to r0.x; r0.x was last written by 0"
        ]
    );
}

#[test]
fn an_overwritten_value_names_the_instruction_that_overwrote_it() {
    let found = blamed(PRODUCT, &PRODUCT.replace("r2.x", "r1.x"));
    assert_eq!(found.instruction, 3);
    assert_eq!(
        found.story,
        [
            "3 read r1.x = 7, and should have read 6",
            "1 wrote that value to r1.x, and 2 overwrote it"
        ]
    );
    assert_eq!(
        found.overwriter,
        Some(crate::Overwriter {
            index: 2,
            in_other_lanes: false
        })
    );
}

#[test]
fn a_wrong_destination_blames_the_writer_and_a_wrong_function_itself() {
    assert_eq!(
        blamed(PRODUCT, &PRODUCT.replace("add.u r2.x", "add.u r2.y")).instruction,
        2
    );
    let found = blamed(PRODUCT, &PRODUCT.replace("add.u r1.x", "sub.u r1.x"));
    assert_eq!(
        found.story,
        ["1 does something other than 1 of BEFORE: it gives r1.x = 4, and should give 6"]
    );
}

#[test]
fn a_wrong_condition_is_blamed_and_not_what_follows_from_it() {
    assert_eq!(
        blamed(BRANCHING, &BRANCHING.replace("cmps.u.ne", "cmps.u.eq")).instruction,
        1
    );
    assert_eq!(
        blamed(BRANCHING, &BRANCHING.replace("br p0.x", "br !p0.x")).instruction,
        2
    );
}

#[test]
fn the_pp_is_followed_lane_by_lane() {
    let found = blamed(ON_THE_PP, &ON_THE_PP.replace("$2.x", "$1.x"));
    assert_eq!(
        found.story,
        [
            "2 read $1.x = 0.5, and should have read 0.25",
            "0 wrote that value to $1.x, and 1 overwrote it"
        ]
    );
}

#[test]
fn rows_follow_values_and_not_registers() {
    let after = "@out(r3.x) o
        mov.u32u32 r0.x, 5
        add.u r5.x, r0.x, 2
        nop
        add.u r1.x, r0.x, 9
        mul.u24 r3.x, r1.x, r5.x
        end";
    let shaders = [PRODUCT, after].map(|text| traced(text).shaders.remove(0).shader);
    let rows = aligned(PRODUCT, after).rows(&shaders[0], &shaders[1]);
    let beside = Vec::from_iter(
        rows.iter()
            .map(|row| (row.before.as_ref().map(|line| line.index), row.likeness)),
    );
    use Likeness::*;
    assert_eq!(
        beside,
        [
            (Some(0), Equal),
            (Some(2), Renamed),
            (None, Added),
            (Some(1), Changed),
            (Some(3), Renamed),
            (Some(4), Equal)
        ]
    );
}

#[test]
fn a_stored_word_is_followed_back() {
    let text = "@buf 2
        mov.u32u32 r0.x, 1
        mov.u32u32 r5.x, 3
        add.u r1.x, r0.x, 40
        stib.b.untyped.1d.u32.1.imm r1.x, r0.x, 0
        end";
    let fed = feed(
        &traced(text),
        Focus::Word {
            offset: 4,
            value: Some(41),
        },
    )
    .unwrap();
    let values = Vec::from_iter(
        fed.feeders
            .iter()
            .map(|feeder| (feeder.index, feeder.values.as_str())),
    );
    assert_eq!(
        values,
        [
            (0, "r0.x = 1"),
            (2, "r1.x = 41, from r0.x = 1"),
            (3, "buffer[4] = 41, from r0.x = 1, r1.x = 41")
        ]
    );
}
