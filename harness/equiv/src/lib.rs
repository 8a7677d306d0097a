//! Proves that two binaries, A and B, compute the same on all inputs.
//!
//! # The model
//!
//! A scheduler, an allocator, a spiller or a legalizer may move and rename values, but must compute
//! the same ones. So both binaries run without inputs, and each value gets a name that says how it
//! was computed and not where it is kept:
//!
//! - A name is a hash-consed term, and operations are uninterpreted (`term`).
//! - All the lanes of a wave are walked through the code at once. Where paths meet, a value is a
//!   decision diagram over the branch conditions (`walk`).
//! - Loops are paired in order, and proved by induction (`induction`, `exits`).
//! - A memory is a value too: the history of the stores, atomics and fences that a lane has made.
//! - A derivative also reads the lanes that do not run it (`neighbours`).
//! - What an instruction does comes from the library's `semantics` (`ir3`, `pp`).
//!
//! The pair is proved if the lanes end with the same terms for their outputs, their memories and
//! their being alive. Stale values that never matter may differ (`refinement`). Any other two terms
//! lead to the instruction at which the sides part (`parting`).
//!
//! # What a proof does not promise
//!
//! It assumes that neither side has a hazard, which is for the checker to say. It also assumes what
//! GLSL requires of a program: no races between invocations, and no store to what is read as a
//! texture or as uniforms. `docs/proofs.md` has the whole list.
//!
//! "Not proved" is no finding. Only a run that differs shows that the two are not the same.

mod array;
mod core;
mod exits;
mod induction;
mod ir3;
mod journal;
mod loops;
mod neighbours;
mod outcome;
mod parting;
mod pp;
mod proof;
mod refinement;
mod state;
mod term;
mod walk;

use shadersim::BoundShader;
use shadersim::gpu::Linkage;

use self::core::Core;
use self::outcome::Gap;
pub use self::outcome::{Obstacle, Parting, Unproved};
use self::parting::{Search, Witness};
use self::proof::Proof;

/// A shader with the state that joins it to its draw.
#[derive(Clone, Copy)]
pub struct Binary<'a> {
    /// Its code and directives.
    pub shader: &'a BoundShader,
    /// Absent if no draw has bound it. Then its directives are all that is known.
    pub linkage: Option<&'a Linkage>,
}

impl<'a> From<&'a BoundShader> for Binary<'a> {
    fn from(shader: &'a BoundShader) -> Self {
        Self {
            shader,
            linkage: None,
        }
    }
}

/// What is known of a pair that is proved.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Proved {
    /// What had to be taken for granted, because the state does not say.
    pub assumptions: Vec<&'static str>,
    /// Whether B indexes its registers. The static check cannot see every hazard of such code.
    pub indexes_registers: bool,
}

/// Proves that B computes what A does.
pub fn prove(a: Binary<'_>, b: Binary<'_>) -> Result<Proved, Unproved> {
    let other = |what: String| Err(Unproved::new(Obstacle::OtherState, what));
    let shaders = [a.shader, b.shader];
    if let [Some(one), Some(two)] = shaders.map(BoundShader::stage)
        && one != two
    {
        let [one, two] = [one, two].map(|stage| stage.shader_db_name());
        return other(format!("A is a {one} shader, and B a {two} shader"));
    }
    let linkages = [a, b].map(|binary| binary.linkage.filter(|linkage| linkage.is_bound));
    match linkages {
        [Some(one), Some(two)] if one.rest != two.rest => {
            return other("the state of their draws differs in more than registers".to_owned());
        }
        [Some(_), None] | [None, Some(_)] => {
            return other("only one of the two comes with the state of a draw".to_owned());
        }
        _ => {}
    }
    match shaders {
        [BoundShader::Ir3(one), BoundShader::Ir3(two)] if one.profile == two.profile => {
            let cores = || ir3::Machine::pair([one, two], linkages);
            prove_cores(cores, shaders)
        }
        [BoundShader::Pp(one), BoundShader::Pp(two)] => {
            let cores = || [0, 1].map(|side| pp::Machine::new([one, two][side], linkages[side]));
            prove_cores(cores, shaders)
        }
        _ => other(format!(
            "A is for {}, and B for {}",
            a.shader.gpu(),
            b.shader.gpu()
        )),
    }
}

fn prove_cores<C: Core>(
    cores: impl Fn() -> [C; 2],
    shaders: [&BoundShader; 2],
) -> Result<Proved, Unproved> {
    let mut proof = Proof::new(cores(), false);
    let gap = match proof.run() {
        Ok(()) => return Ok(C::remarks(proof.sides.each_ref().map(|side| &side.core))),
        Err(gap) if gap.difference.is_none() => return Err(located(gap)),
        Err(gap) => gap,
    };
    // The same work gives the same terms, now with a record of where they come from.
    proof = Proof::new(cores(), true);
    let gap = proof.run().err().unwrap_or(gap);
    let (Some(pair), Some(user)) = (gap.difference, gap.index) else {
        return Err(located(gap));
    };
    let search = Search {
        terms: &proof.terms,
        classes: &proof.classes,
        sides: [0, 1].map(|side| {
            Witness::new(
                &proof.terms,
                shaders[side],
                proof.sides[side].journal.entries(),
            )
        }),
    };
    let (mut obstacle, parting) = search.parting(pair, user);
    let mut reason = gap.reason;
    if proof.sides.iter().any(|side| side.core.lacks_bounds()) {
        obstacle = Obstacle::UnboundedIndex;
        reason += ", perhaps only because an index has no known bounds";
    }
    Err(Unproved {
        obstacle,
        reason,
        stop: None,
        parting: Some(parting),
    })
}

/// Says where a gap is that lies in one side alone.
fn located(gap: Gap) -> Unproved {
    let mut unproved = Unproved::new(gap.obstacle, &gap.reason);
    let Some(side) = gap.side else {
        return unproved;
    };
    let name = ["A", "B"][side];
    unproved.reason += &match gap.index {
        Some(index) => format!(", at instruction {index} of {name}"),
        None => format!(", in {name}"),
    };
    unproved.stop = gap.index.filter(|_| side == 1);
    unproved
}
