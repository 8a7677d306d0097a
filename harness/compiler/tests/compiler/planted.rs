//! The planted bugs of the ir3 back end show, and the symbolic checker sees those of the allocator.

use shadersim::RunOptions;
use shadersim_compiler::plant::{self, Area, Bug, Family};
use shadersim_compiler::{Error, Options, Trace, compile_traced};
use shadersim_glsl::reference::{Model, Reference};

use super::gpu;
use super::vectors::{fault, scripted};

fn settings(bug: &'static Bug) -> [Options; 2] {
    [None, Some(2)].map(|limit| {
        let mut options = Options::default();
        options.bug = Some(bug);
        options.register_limit = limit;
        options
    })
}

#[test]
fn each_bug_breaks_some_vector_and_spares_another() {
    let vectors = scripted("test-vectors/compiler");
    let references: Vec<_> = vectors
        .iter()
        .map(|it| Reference::run(&it.1, &it.2, Model::ADRENO).unwrap())
        .collect();
    // A bug can make a loop endless, and no vector needs this long.
    let mut run = RunOptions::default();
    run.cycle_limit = 200_000;
    let broken = |bug| {
        let breaks = |((_, program, script), reference): &(&(_, _, _), &Reference)| {
            settings(bug)
                .iter()
                .any(|options| fault("a630", program, script, reference, options, &run).is_some())
        };
        vectors.iter().zip(&references).filter(breaks).count()
    };
    let bugs = plant::all().filter(|bug| bug.family == Family::Ir3);
    let wrong: Vec<_> = bugs
        .map(|bug| (bug.name(), broken(bug)))
        .filter(|it| !(1..vectors.len()).contains(&it.1))
        .collect();
    assert_eq!(wrong, []);
}

#[test]
fn the_checker_refuses_each_bug_of_the_allocator() {
    let vectors = scripted("test-vectors/compiler");
    for bug in plant::all().filter(|bug| (bug.family, bug.area) == (Family::Ir3, Area::Allocator)) {
        let is_refused = |(_, program, _): &(_, _, _)| {
            let [options, _] = settings(bug);
            let mut trace = Trace::new(&options);
            compile_traced(gpu("a630"), program, &mut trace).unwrap();
            matches!(
                trace.overruled,
                Some(Error::Internal {
                    pass: "allocate",
                    ..
                })
            )
        };
        assert!(vectors.iter().any(is_refused), "{}", bug.name());
    }
}
