//! What an observer hears, against the run without one and against the instructions' meanings.

use pretty_assertions::assert_eq;
use shadersim::RunOptions;
use shadersim::ir3::exec::Core;
use shadersim::ir3::semantics::cell::Cell;
use shadersim::ir3::semantics::source::{Place, Target};
use shadersim::ir3::semantics::{Meaning, Operation};
use shadersim::ir3::{Opcode, Profile, Shader};
use shadersim::machine::observer::{Direction, Invocation};
use shadersim::storage::Storage;
use shadersim::trace::{Selection, Step, Trace, Traced};

use crate::{execute_vectors, for_each_seed, generate, impatient};

/// The steps of the first lane, and of any preamble.
fn trace(shader: &Shader) -> Vec<Step> {
    let mut trace = Trace::of(Selection::Nth(0));
    shader.run_counted(Core::new(shader, &impatient()), Some(&mut trace));
    trace
        .lanes
        .into_iter()
        .flat_map(|lane| lane.steps)
        .collect()
}

#[test]
fn a_trace_holds_the_values_that_were_read_and_written() {
    let text = "mov.u32u32 r0.x, 5\n(rpt2)nop\nadd.u r0.y, r0.x, 2\nend\n";
    let shader = Shader::assemble(Profile::find("a630").unwrap(), text).unwrap();
    let register = |direction, row, value| Traced {
        direction,
        place: Storage::Cell(Cell::full(row)),
        value: Some(value),
        operations: 0..1,
    };

    let trace = trace(&shader);
    let addition = &trace[2];
    assert_eq!(addition.instruction, 2);
    assert_eq!(
        addition.values,
        [
            register(Direction::Read, 0, 5),
            register(Direction::Write, 1, 7)
        ]
    );
}

#[test]
fn a_lane_that_waits_hears_only_of_writes_to_what_it_shares() {
    let text = "@localsize 2, 1, 1\n@invocationid(r0.x)\ncmps.u.eq p0.x, r0.x, 0\n(rpt5)nop\n\
                br p0.x, #over\nmov.u32u32 r1.x, 3\nmov.u32u32 r48.x, 4\nover:\n(jp)(ss)end\n";
    let shader = Shader::assemble(Profile::find("a630").unwrap(), text).unwrap();
    let mut trace = Trace::of(Selection::Nth(0));
    shader.run_counted(Core::new(&shader, &impatient()), Some(&mut trace));

    let lane = &trace.lanes[0];
    assert_eq!(
        lane.invocation,
        Invocation::Compute {
            group: [0; 3],
            index: 0
        }
    );
    let steps = Vec::from_iter(
        lane.steps
            .iter()
            .map(|step| (step.instruction, step.is_own)),
    );
    assert_eq!(
        steps,
        [(0, true), (1, true), (2, true), (4, false), (5, true)]
    );
}

#[test]
fn an_observed_run_computes_and_counts_the_same() {
    let mut options = RunOptions::default();
    options.timing = true;
    for_each_seed(200, |random| {
        let (shader, text) = generate::shader(random);
        let mut trace = Trace::of(Selection::Nth(0));
        let observed = shader.run_counted(Core::new(&shader, &options), Some(&mut trace));
        assert_eq!(
            observed,
            shader.run_counted(Core::new(&shader, &options), None),
            "{text}"
        );
        assert!(!trace.lanes[0].steps.is_empty());
    });
}

/// Whether an operation names a register, or addresses one relatively, which may be any.
fn names(operation: &Operation, direction: Direction, cell: Cell) -> bool {
    let reads = operation.reads();
    let targets = operation.targets();
    let writes_relatively = targets
        .iter()
        .any(|target| matches!(target, Target::Relative { .. }));
    let reads_relatively = reads
        .iter()
        .any(|place| matches!(place, Place::RelativeRegister(_) | Place::RelativeConst(_)));
    match direction {
        Direction::Read => {
            reads.contains(&Place::Register(cell))
                || reads_relatively
                || writes_relatively && cell == Cell::A0
        }
        Direction::Write => targets.contains(&Target::Register(cell)) || writes_relatively,
    }
}

#[test]
fn the_emulator_touches_only_the_registers_that_a_meaning_names() {
    let mut strays = Vec::new();
    let mut accesses = 0;
    for (path, shader) in execute_vectors() {
        // An alias puts another register in the place of the named one.
        if shader
            .instructions
            .iter()
            .any(|instruction| instruction.opcode == Opcode::AliasTex)
        {
            continue;
        }
        for step in trace(&shader) {
            let Ok(meaning) = Meaning::of(&shader.instructions[step.instruction], shader.profile)
            else {
                continue;
            };
            for access in &step.values {
                let Storage::Cell(cell) = access.place else {
                    continue;
                };
                accesses += 1;
                let is_predicate_at_join = meaning.rejoins && cell == Cell::P0;
                let is_output = matches!(
                    shader.instructions[step.instruction].opcode,
                    Opcode::End | Opcode::Chsh
                );
                if !is_predicate_at_join
                    && !is_output
                    && !names(&meaning.operation, access.direction, cell)
                {
                    strays.push(format!(
                        "{}:{}: {access:?}",
                        path.display(),
                        shader.source_lines[step.instruction]
                    ));
                }
            }
        }
    }
    assert!(strays.is_empty(), "{strays:#?}");
    assert!(accesses > 1000);
}
