//! The interpreter against its plain twin, and against the static checker.

use std::collections::BTreeSet;

use pretty_assertions::assert_eq;
use shadersim::ir3::exec::Core;
use shadersim::ir3::semantics::is_known;
use shadersim::ir3::{Opcode, Profile, Shader};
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

/// Three trips through a body that adds to `r1.x`, in several waves.
fn looping(body: &str) -> Shader {
    let text = format!(
        "@localsize 256, 1, 1\n@buf 256\n@invocationid(r0.x)\n@const(c1.x) 5, 6, 7, 8\n\
         mov.u32u32 r1.x, 0\nmov.u32u32 r2.x, 0\n(rpt5)nop\n\
         again:\n(jp)nop\n{body}\n\
         (nop3) add.u r2.x, r2.x, 1\ncmps.u.lt p0.x, r2.x, 3\n(rpt5)nop\nbr p0.x, #again\n\
         (jp)(ss)nop\nstib.b.untyped.1d.u32.1.imm r1.x, r0.x, 0\nend\n"
    );
    Shader::assemble(Profile::find("a630").unwrap(), &text).unwrap()
}

#[test]
fn blocks_see_every_change_of_their_uniforms() {
    let add = |source: &str| format!("(nop3) add.u r1.x, r1.x, {source}\n");
    let store = "(rpt5)nop\nstc.u32 c[4], r2.x, 1\n";
    let more_immediates_than_rows = (1..120).map(|number| add(&number.to_string())).collect();
    let stored_on_each_trip = format!("{}{store}(ss)nop", add("c1.x"));
    // On the last trip, the first wave runs the block before the second gets there with its store
    // unfinished.
    let stored_by_one_wave = format!(
        "add.u r3.x, r0.x, r2.x\n(rpt2)nop\ncmps.u.ne p0.y, r3.x, 257\n(rpt5)nop\n\
         br p0.y, #skip\n{store}skip:\n(jp)bar.g\n{}(ss)nop",
        add("c1.x")
    );
    let cases = [
        (more_immediates_than_rows, false),
        (stored_on_each_trip, false),
        (stored_by_one_wave, true),
    ];
    for (body, is_hazard) in cases {
        let shader = looping(&body);
        let [fast, plain] = [Core::new, Core::plain]
            .map(|core| shader.run_counted(core(&shader, &RunOptions::default()), None));
        assert_eq!(plain.0.fault, None, "{body}");
        assert_eq!(
            plain.0.findings.iter().any(Finding::is_error),
            is_hazard,
            "{body}"
        );
        assert_eq!(fast, plain, "{body}");
    }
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
