//! A flag is needed if work that only it waits for can meet a later access before another flag
//! does.

use crate::ir3::check::access::masked;
use crate::ir3::check::order::{self, Debt};
use crate::ir3::check::pending::Pending;
use crate::ir3::check::search::{self, Earlier, Paths, Step};
use crate::ir3::check::storage::{File, Span};
use crate::ir3::check::{Program, Repairs, Screen, distance, lifetime};
use crate::ir3::{Flags, Opcode};

/// A flag stays if judging it takes more steps than this, which keeps the time linear in the
/// shader's length.
const MOST_STEPS: usize = 1 << 14;

/// The flags that each instruction keeps.
pub fn needed(program: &Program) -> Vec<Flags> {
    let mut flags: Vec<_> = program
        .code
        .iter()
        .map(|instruction| instruction.flags)
        .collect();
    let is_policy = kept_by_policy(program);
    // Where either would do, the longer wait goes.
    let removable: &[Flags] = if has_doubtful_distance(program) {
        &[Flags::SS]
    } else {
        &[Flags::SY, Flags::SS]
    };
    for (index, _) in program
        .flow
        .instructions()
        .filter(|&(index, _)| !is_policy[index])
    {
        for &flag in removable {
            let before = flags[index];
            flags[index].remove(flag);
            let unawaited = Pending::ended_by(before) - Pending::ended_by(flags[index]);
            if !unawaited.is_empty() && !is_harmless(program, &flags, index, unawaited) {
                flags[index] = before;
            }
        }
    }
    flags
}

/// Whether some distance is short as Mesa counts it. It may then hold only because a `(sy)` waits
/// for a load within it.
fn has_doubtful_distance(program: &Program) -> bool {
    let mut findings = Vec::new();
    distance::check(program, Repairs::None, Screen::Suspects, &mut findings);
    !findings.is_empty()
}

/// The instructions whose flags a convention asks for, whatever is in flight.
fn kept_by_policy(program: &Program) -> Vec<bool> {
    let follows_stsc = |index: usize| index > 0 && program.code[index - 1].opcode == Opcode::Stsc;
    let is_convention = |index: usize| {
        matches!(
            program.code[index].opcode,
            Opcode::Shpe | Opcode::Samgp2 | Opcode::Samgp3 | Opcode::Lock
        ) || (program.profile.features.stsc_quirk && follows_stsc(index))
    };
    let mut kept: Vec<_> = (0..program.code.len()).map(is_convention).collect();
    let barriers = order::debts(program).filter(|&(_, debt)| debt == Debt::Waits);
    let starts = barriers.flat_map(|(index, _)| program.flow.successors(index));
    search::forwards::<_, ()>(
        &program.flow,
        starts.chain(order::is_chained(program).then_some(0)),
        (),
        |index, ()| {
            kept[index] = true;
            if order::defers_waits(program.code[index].opcode) {
                Step::Continue(())
            } else {
                Step::Stop
            }
        },
    );
    kept
}

/// Whether work of these kinds may stay in flight past an instruction.
fn is_harmless(program: &Program, flags: &[Flags], index: usize, kinds: Pending) -> bool {
    let Some(in_flight) = in_flight(program, flags, index, kinds) else {
        return false;
    };
    let kinds = in_flight
        .iter()
        .fold(Pending::empty(), |all, &(_, kind)| all | kind);
    let meets = |span: Span, kinds: Pending| {
        in_flight
            .iter()
            .any(|&(there, kind)| kind.intersects(kinds) && there.overlap(span).is_some())
    };
    let loads_shared = in_flight
        .iter()
        .any(|&(span, kind)| span.file == File::Shared && kind.contains(Pending::WRITE_SY));
    let deadline = lifetime::end_of_shared_loads(program).filter(|_| loads_shared);
    let mut steps = 0;
    let harm = search::forwards(&program.flow, [index], kinds, |later, kinds| {
        if deadline == Some(later) && kinds.contains(Pending::WRITE_SY) {
            return Step::Found(());
        }
        let kinds = kinds - Pending::ended_by(flags[later]);
        let unit = program.accesses.unit(later);
        if kinds.is_empty() {
            return Step::Stop;
        }
        steps += 1;
        let mut accesses = program.accesses.of(later).iter();
        let collides = accesses
            .any(|access| meets(access.span, kinds & Pending::colliding_with(unit, access)))
            || (program.code[later].opcode == Opcode::Shpe && meets(Span::ANY_CONST, kinds));
        if collides || steps > MOST_STEPS {
            Step::Found(())
        } else {
            Step::Continue(kinds)
        }
    });
    harm.is_none()
}

/// The work of these kinds that can arrive at an instruction. `None` if that takes too long to
/// find.
fn in_flight(
    program: &Program,
    flags: &[Flags],
    index: usize,
    kinds: Pending,
) -> Option<Vec<(Span, Pending)>> {
    let mut work = Vec::new();
    let mut steps = 0;
    let mut add = |item: (Span, Pending)| {
        if !item.1.is_empty() && !work.contains(&item) {
            work.push(item);
        }
    };
    let gave_up = search::backwards(
        &program.flow,
        index,
        Paths::Wave,
        kinds,
        |earlier, kinds| {
            let (Earlier::Ran(earlier) | Earlier::Masked(earlier)) = earlier else {
                let prefetches = program.shader.directives.prefetches.iter();
                let spans = prefetches
                    .flat_map(|prefetch| masked(prefetch.register, prefetch.mask, program.profile));
                for span in spans {
                    add((span, kinds & Pending::WRITE_SY));
                }
                return Step::Stop;
            };
            let unit = program.accesses.unit(earlier);
            for access in program.accesses.of(earlier) {
                add((access.span, kinds & Pending::left_by(unit, access)));
            }
            steps += 1;
            match kinds - Pending::ended_by(flags[earlier]) {
                _ if steps > MOST_STEPS => Step::Found(()),
                kinds if kinds.is_empty() => Step::Stop,
                kinds => Step::Continue(kinds),
            }
        },
    );
    gave_up.is_none().then_some(work)
}
