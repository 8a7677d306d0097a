//! Chooses inputs for a program that comes with none.
//!
//! Each uniform, attribute, texture and buffer has a *gene*, from which its values follow. A
//! *scene* says how the program is drawn: which face, how many instances, to what target. Genes and
//! a scene make a script, and the reference says what that script would show.
//!
//! Two searches draw such scripts. [`Search`] looks for wrong code, and is steered by what the
//! machine code has done so far. [`for_timing`] picks a few ordinary inputs, and no compiler has a
//! say in it. [`Aimed`] holds the first to the code that a patch has changed.

mod aimed;
mod breed;
mod drawing;
mod fixed_function;
mod pieces;
mod placement;
mod scene;
mod script;
mod search;
mod slice;
mod textures;
mod timing;
mod uses;
mod values;

pub(crate) use self::aimed::{Aimed, Opening};
pub(crate) use self::search::{Found, Search};
pub(crate) use self::timing::for_timing;
use shadersim::Gpu;
use shadersim_backend::Abilities;
use shadersim_glsl::script::Size;
use shadersim_glsl::{Error, Program, Script};

use self::placement::Placer;
use self::scene::{Scene, Staging, canvases};
use self::script::Writer;
use self::uses::Uses;
use self::values::{Gene, Thresholds};

use crate::expectation::Expectation;

/// The usual width and height of the window. Powers of two keep interpolation exact.
const SIDE: u32 = 8;
/// The reference's steps for one wave. A clock would make the inputs depend on the machine.
const STEPS_PER_WAVE: u64 = 300_000;

/// One ordinary draw or dispatch that sets every input and binds every output. Nothing says that it
/// would show anything.
pub(crate) fn plain_script(program: &Program, gpu: Gpu) -> Result<Script, Error> {
    ordinary_script(program, Scene::plain(canvases(program, gpu)[0]))
}

/// The same for each kind of draw that takes further outputs, or makes a driver compile again.
pub(crate) fn special_scripts(
    program: &Program,
    gpu: Gpu,
    abilities: Abilities,
) -> Result<Vec<Script>, Error> {
    let staging = Staging::of(program, &Uses::of(program), gpu, abilities);
    let scenes = staging.special_scenes();
    scenes
        .map(|scene| ordinary_script(program, scene))
        .collect()
}

fn ordinary_script(program: &Program, scene: Scene) -> Result<Script, Error> {
    let genes = Vec::from_iter(
        (0..)
            .take(Writer::genes_needed(program))
            .map(|seed| Gene::new(seed, true)),
    );
    let written = Writer::new(program, &Thresholds::of(program), &genes, scene)
        .write(&mut Placer::new(program))?;
    Ok(written.script)
}

/// From 0 to 1, how much a trial would show: little if it is mostly inconclusive, or its results
/// are clamped or alike.
fn merit(expectation: &Expectation) -> f32 {
    let samples = expectation.count();
    if !expectation.is_tame() || samples.conclusive == 0 {
        return 0.0;
    }
    let Size { width, height } = expectation.trial.script.window;
    let share = samples.conclusive as f32 / samples.total as f32;
    let extent = (2.0 * samples.total as f32 / (width * height) as f32).min(1.0);
    share * share * extent * (0.4 + 0.6 * expectation.liveliness())
}
