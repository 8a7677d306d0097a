//! Turns a trial into a `.shader_test` that piglit's `shader_runner` can run on a real board.

use std::collections::BTreeSet;

use shadersim_backend::Source;
use shadersim_glsl::ir::Scalar;
use shadersim_glsl::program::BlockKind;
use shadersim_glsl::reference::Range;
use shadersim_glsl::script::{Capability, Command, CompareFunction, Format, Probe, Region};
use shadersim_glsl::shader_test::{Comparison, Requirement};
use shadersim_glsl::{Program, Script, ShaderTest};

use crate::expectation::{Expectation, Plane};

/// How many samples of each read are probed when none is known to be wrong.
const SPOT_CHECKS: usize = 8;
/// The tolerance of a channel that may hold anything.
const ANY: f32 = 1e30;

/// Probes of conclusive samples, spread over all that a trial writes.
pub(crate) fn spot_checks(expectation: &Expectation) -> Vec<Command> {
    let of_plane = |plane: &Plane| {
        let conclusive: Vec<_> = plane
            .samples
            .iter()
            .copied()
            .filter(|&cell| plane.is_conclusive(cell))
            .collect();
        // An odd step does not stay in one column of the window.
        let cells: Vec<_> = conclusive
            .iter()
            .copied()
            .step_by((conclusive.len() / SPOT_CHECKS) | 1)
            .collect();
        probes_of(plane, &cells, |word| plane.ranges[word])
    };
    expectation.planes.iter().flat_map(of_plane).collect()
}

/// The commands that hold these cells to the ranges that `allowed` gives for their words.
pub(crate) fn probes_of(
    plane: &Plane,
    cells: &[usize],
    allowed: impl Fn(usize) -> Range,
) -> Vec<Command> {
    let mut commands = Vec::new();
    // A probe reads the first attachment.
    if plane.source != Source::Colour(0) && !cells.is_empty() {
        commands.extend(
            plane
                .unit
                .map(|unit| Command::FramebufferTextures(vec![unit])),
        );
    }
    let mut tolerance_in_force = None;
    for &cell in cells {
        let x = cell as u32 % plane.size.width;
        let y = cell as u32 / plane.size.width;
        let channels = || [0, 1, 2, 3].map(|lane| allowed(4 * cell + lane));
        match plane.source {
            Source::Buffer(kind, binding) => {
                commands.extend(word_probes(kind, binding, cell, allowed(cell)));
            }
            Source::Depth => commands.extend(
                middle_and_radius(allowed(cell))
                    .map(|(expected, _)| Command::Probe(Probe::Depth { x, y, expected })),
            ),
            _ if !plane.holds_floats() => commands.extend(integer_probe(plane, x, y, channels())),
            _ => {
                // The probe's own conversion of a byte must not decide it.
                let slack = if plane.format == Some(Format::Rgba8) {
                    0.5 / 255.0
                } else {
                    0.0
                };
                let channels =
                    channels().map(|range| middle_and_radius(range).unwrap_or((0.0, ANY)));
                let expected = channels.map(|(middle, _)| middle);
                let tolerance = channels.map(|(_, far)| far + slack);
                if tolerance_in_force.replace(tolerance) != Some(tolerance) {
                    commands.push(Command::Tolerance(tolerance));
                }
                commands.push(Command::Probe(Probe::Colour {
                    region: Region::Pixel { x, y },
                    expected,
                    alpha: true,
                }));
            }
        }
    }
    commands
}

fn middle_and_radius(range: Range) -> Option<(f32, f32)> {
    let (low, high) = match range {
        Range::Bits(bits) => (f32::from_bits(bits), f32::from_bits(bits)),
        Range::Float { low, high } => (low, high),
        Range::Any => return None,
    };
    let middle = low.midpoint(high);
    Some((middle, (high - middle).max(middle - low))).filter(|(_, radius)| radius.is_finite())
}

fn word_probes(kind: BlockKind, binding: u32, word: usize, range: Range) -> Vec<Command> {
    let probe = |scalar, comparison, expected| {
        Command::Probe(Probe::Word {
            kind,
            binding,
            offset: 4 * word as u32,
            scalar,
            comparison,
            expected,
        })
    };
    match range {
        Range::Bits(bits) => vec![probe(Scalar::Uint, Comparison::Equal, bits)],
        // The expected value stands on the left of the comparison.
        Range::Float { low, high } => [
            (Comparison::LessEqual, low),
            (Comparison::GreaterEqual, high),
        ]
        .into_iter()
        .filter(|(_, bound)| bound.is_finite())
        .map(|(comparison, bound)| probe(Scalar::Float, comparison, bound.to_bits()))
        .collect(),
        Range::Any => Vec::new(),
    }
}

/// `shader_runner` reads all four channels as signed, so a pixel with an open or a large unsigned
/// one has no probe.
fn integer_probe(plane: &Plane, x: u32, y: u32, channels: [Range; 4]) -> Option<Command> {
    let is_signed = plane.format?.scalar() == Scalar::Int;
    let mut expected = [0; 4];
    for (expected, range) in expected.iter_mut().zip(channels) {
        let Range::Bits(bits) = range else {
            return None;
        };
        *expected = Some(bits.cast_signed()).filter(|&value| is_signed || value >= 0)?;
    }
    let width = plane.size.width as f32;
    let height = plane.size.height as f32;
    let rect = [
        (x as f32 + 0.5) / width,
        (y as f32 + 0.5) / height,
        1.5 / width,
        1.5 / height,
    ];
    Some(Command::Probe(Probe::Integers { rect, expected }))
}

/// The test with this script and these probes. `inactive` are the names that the linker dropped.
pub(crate) fn with_script(
    test: &ShaderTest,
    program: &Program,
    script: &Script,
    probes: &[Command],
    inactive: &BTreeSet<String>,
) -> ShaderTest {
    let mut script = script.clone();
    script.steps.retain(
        |step| !matches!(&step.command, Command::Uniform { name, .. } if inactive.contains(name)),
    );
    script
        .vertex_data
        .retain_columns(|name| !inactive.contains(name));
    for probe in probes {
        script.push(probe.clone());
    }
    if program.version.es {
        // `shader_runner` can neither clear nor read a depth under GL ES. It skips a test that
        // tries.
        let needs_desktop = |command: &Command| {
            matches!(
                command,
                Command::ClearDepth(_) | Command::Probe(Probe::Depth { .. })
            )
        };
        let tests_depth = script
            .commands()
            .any(|command| *command == Command::Enable(Capability::DepthTest, true));
        let ignores_depth = script
            .commands()
            .any(|command| *command == Command::DepthFunction(CompareFunction::Always));
        script
            .steps
            .retain(|step| !needs_desktop(&step.command) || tests_depth && !ignores_depth);
    }
    let mut test = script.attached_to(test);
    // `shader_runner` must be told these, though shader-db's files leave them out.
    let uses_depth = script
        .commands()
        .any(|command| matches!(command, Command::Enable(Capability::DepthTest, true)));
    if uses_depth
        && !test
            .requirements()
            .any(|requirement| requirement == Requirement::DepthBuffer)
    {
        test.require("depthbuffer");
    }
    test.require_gl_es_for(program.version);
    test
}
