//! What the reference allows one trial to give, and which of those results count as samples.
//!
//! A *sample* is a pixel that a fragment may have reached, or a texel of an image or a word of a
//! buffer that the shader may have changed. It is *conclusive* if the range of each of its words is
//! narrow. All other words are compared too, but a background that stays as it was earns no pass.

use std::collections::{BTreeMap, BTreeSet};
use std::ops;

use shadersim::{Family, Gpu};
use shadersim_backend::{Source, Trial};
use shadersim_glsl::ir::{Builtin, Scalar, Statement, walk};
use shadersim_glsl::program::{BlockKind, Target};
use shadersim_glsl::reference::{Coverage, Model, Range, Reference, Straying};
use shadersim_glsl::script::{Capability, Command, Format, Framebuffer, Size, State};
use shadersim_glsl::{Error, Program, Script};

/// The widest range that is conclusive. For values beyond 1 it is a share of the value.
const CONCLUSIVE_WIDTH: f32 = 1.0 / 64.0;

/// The precision that a GPU promises.
pub fn model_of(gpu: Gpu) -> Model {
    if gpu.family() == Family::Mali {
        Model::MALI400
    } else {
        Model::ADRENO
    }
}

/// A count of samples.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[allow(missing_docs)]
pub struct Samples {
    pub total: usize,
    pub conclusive: usize,
}

impl Samples {
    /// Whether enough was compared for a pass.
    pub fn suffice(self) -> bool {
        self.conclusive > 0 && 2 * self.conclusive >= self.total
    }

    pub(crate) fn are_nearly_all_conclusive(self) -> bool {
        self.conclusive > 0 && 4 * self.conclusive >= 3 * self.total
    }

    pub(crate) fn add(&mut self, is_conclusive: bool) {
        self.total += 1;
        self.conclusive += usize::from(is_conclusive);
    }
}

impl std::iter::Sum for Samples {
    fn sum<I: Iterator<Item = Self>>(counts: I) -> Self {
        counts.fold(Self::default(), |a, b| Self {
            total: a.total + b.total,
            conclusive: a.conclusive + b.conclusive,
        })
    }
}

/// What one read may give.
#[derive(Clone)]
pub(crate) struct Plane {
    pub source: Source,
    pub ranges: Vec<Range>,
    /// The format of a picture. A buffer's words have none.
    pub format: Option<Format>,
    pub size: Size,
    /// The unit of the texture that holds it, if one does.
    pub unit: Option<u32>,
    /// The cells that are samples. A cell is a pixel or a word.
    pub samples: Vec<usize>,
    /// The words of a cell that the shader writes anywhere, as a mask. GLSL leaves the others
    /// undefined.
    channels: u8,
}

impl Plane {
    pub fn words_per_cell(&self) -> usize {
        if matches!(self.source, Source::Colour(_) | Source::Image(_)) {
            4
        } else {
            1
        }
    }

    pub fn words_of(&self, cell: usize) -> ops::Range<usize> {
        cell * self.words_per_cell()..(cell + 1) * self.words_per_cell()
    }

    /// The words of a cell that the shader writes.
    pub fn written_words(&self, cell: usize) -> impl Iterator<Item = usize> {
        (0..)
            .zip(self.words_of(cell))
            .filter(|(lane, _)| self.channels >> lane & 1 != 0)
            .map(|(_, word)| word)
    }

    pub fn is_conclusive(&self, cell: usize) -> bool {
        self.written_words(cell)
            .all(|word| is_narrow(self.ranges[word]))
    }

    /// Whether every word has a value, which the channels that the source never writes have not.
    pub fn is_defined(&self) -> bool {
        !self.ranges.contains(&Range::Any)
    }

    pub fn holds_floats(&self) -> bool {
        self.format
            .is_some_and(|format| format.scalar() == Scalar::Float)
    }

    /// Whether a word is a float. In a buffer, only the reference knows.
    pub fn is_float(&self, word: usize) -> bool {
        self.holds_floats() || matches!(self.ranges[word], Range::Float { .. })
    }

    fn cells(&self) -> ops::Range<usize> {
        0..self.ranges.len() / self.words_per_cell()
    }
}

fn is_narrow(range: Range) -> bool {
    match range {
        Range::Bits(_) => true,
        Range::Float { low, high } => {
            high - low <= CONCLUSIVE_WIDTH * low.abs().min(high.abs()).max(1.0)
        }
        _ => false,
    }
}

/// A trial, and what it may give.
#[derive(Clone)]
pub(crate) struct Expectation {
    pub trial: Trial,
    /// One for each of the trial's reads.
    pub planes: Vec<Plane>,
    pub coverage: Coverage,
    /// Why the program may leave its arrays or never end, if it may.
    pub straying: Option<Straying>,
    /// See [`Reference::undefined_channels`].
    pub undefined_channels: u32,
    pub steps: u64,
    /// Whether it may have changed an image that is in no plane.
    pub has_unread_image: bool,
}

impl Expectation {
    /// Runs a script on the reference, and reads all that the program can have written.
    pub fn within(
        program: &Program,
        script: Script,
        model: Model,
        step_limit: Option<u64>,
    ) -> Result<Self, Error> {
        Self::on_reference(program, script, model, |reference| {
            if let Some(limit) = step_limit {
                reference.set_step_limit(limit);
            }
        })
    }

    /// The same, on a reference that `prepare` has set up.
    pub fn on_reference(
        program: &Program,
        script: Script,
        model: Model,
        prepare: impl FnOnce(&mut Reference),
    ) -> Result<Self, Error> {
        let mut reference = Reference::new(program, &script, model)?;
        prepare(&mut reference);
        // The texels of each texture as it was made, if a shader can change them.
        let mut fresh = Vec::new();
        for command in script.commands() {
            reference.execute(command)?;
            if let Command::Texture { unit, .. } = *command {
                fresh.push(if program.images.is_empty() {
                    None
                } else {
                    reference.image(unit)
                });
            }
        }
        let mut planes = if program.compute.is_some() {
            Vec::new()
        } else {
            pictures(&reference, &script)
        };
        let mut has_unread_image = false;
        if program.shaders().any(|shader| shader.writes_memory()) {
            planes.extend(buffers(&reference, &script));
            for (target, plane) in images(&reference, &script, &fresh) {
                has_unread_image |= target != Target::D2 && !plane.samples.is_empty();
                if target == Target::D2 {
                    planes.push(plane);
                }
            }
        }
        Ok(Self {
            coverage: reference.coverage().clone(),
            straying: reference.straying(),
            undefined_channels: reference.undefined_channels(),
            steps: reference.steps(),
            trial: Trial {
                reads: planes.iter().map(|plane| plane.source).collect(),
                script,
            },
            planes,
            has_unread_image,
        })
    }

    /// Whether the program stays within its arrays and surely ends.
    pub fn is_tame(&self) -> bool {
        self.straying.is_none()
    }

    fn samples(&self) -> impl Iterator<Item = (&Plane, usize)> {
        self.planes
            .iter()
            .flat_map(|plane| plane.samples.iter().map(move |&cell| (plane, cell)))
    }

    pub fn count(&self) -> Samples {
        let mut samples = Samples::default();
        for (plane, cell) in self.samples() {
            samples.add(plane.is_conclusive(cell));
        }
        samples
    }

    /// From 0 to 1: how far the samples differ from each other, and from the 0 and 1 to which
    /// values are clamped.
    pub fn liveliness(&self) -> f32 {
        let mut words = 0;
        let mut unclamped = 0;
        let mut distinct = BTreeSet::new();
        for (plane, cell) in self.samples() {
            let mut digest = 0u32;
            for word in plane.written_words(cell) {
                let bits = match plane.ranges[word] {
                    Range::Bits(bits) => bits,
                    Range::Float { low, high } if low > 0.0 || high < 0.0 => high.to_bits(),
                    _ => 0,
                };
                words += 1;
                unclamped += usize::from(bits << 1 != 0 && bits != 1f32.to_bits());
                digest = digest.rotate_left(7) ^ bits;
            }
            distinct.insert(digest);
        }
        let variety = (distinct.len() as f32 / self.samples().count().max(1) as f32).sqrt();
        0.7 * unclamped as f32 / words.max(1) as f32 + 0.3 * variety
    }
}

/// The colour attachments, and the depth if it is tested.
fn pictures(reference: &Reference, script: &Script) -> Vec<Plane> {
    let state = reference.state();
    let visits = reference.visits();
    let plane = |source, ranges, format, unit, channels| {
        let size = state.framebuffer_size();
        let samples = Vec::new();
        let mut plane = Plane {
            source,
            ranges,
            format: Some(format),
            size,
            unit,
            samples,
            channels,
        };
        let is_open = |cell| {
            plane.ranges[plane.words_of(cell)]
                .iter()
                .any(|range| range.width() > 0.0)
        };
        // A background may be open too, as 0.5 is in a byte.
        let is_sample =
            |cell: usize| visits[cell].is_sure || visits[cell].is_possible && is_open(cell);
        plane.samples = plane
            .cells()
            .filter(|&cell| channels != 0 && is_sample(cell))
            .collect();
        plane
    };
    let mut planes = Vec::new();
    for (attachment, (format, unit)) in (0..).zip(attachments(state, script)) {
        let channels = written_channels(state.program, attachment);
        let ranges = reference.colours(attachment).filter(|_| channels != 0);
        planes.extend(
            ranges.map(|ranges| plane(Source::Colour(attachment), ranges, format, unit, channels)),
        );
    }
    if state.has_depth_buffer() && state.is_enabled(Capability::DepthTest) {
        // An interpolated depth says nothing about the fragment shader, so it counts only if there
        // is nothing else.
        let is_written = state
            .program
            .fragment
            .as_ref()
            .is_some_and(|own| own.builtin(Builtin::FragDepth).is_some());
        let counts = is_written || planes.is_empty();
        planes.push(plane(
            Source::Depth,
            reference.depths(),
            Format::Depth,
            None,
            counts.into(),
        ));
    }
    planes
}

/// The format of each attachment, and the unit that its texture was made on.
fn attachments(state: &State, script: &Script) -> Vec<(Format, Option<u32>)> {
    let Framebuffer::Textures { textures, .. } = &state.framebuffer else {
        return vec![(Format::Rgba8, None)];
    };
    let units: Vec<_> = made_textures(script).collect();
    textures
        .iter()
        .map(|&texture| (state.textures[texture].spec.format, Some(units[texture])))
        .collect()
}

/// The unit of each entry of [`State::textures`].
fn made_textures(script: &Script) -> impl Iterator<Item = u32> {
    script.commands().filter_map(|command| {
        if let Command::Texture { unit, .. } = *command {
            Some(unit)
        } else {
            None
        }
    })
}

fn written_channels(program: &Program, attachment: u32) -> u8 {
    let mut channels = 0;
    walk(
        program.fragment.as_ref().map_or(&[], |shader| &shader.body),
        &mut |statement| {
            let Statement::Store {
                variable,
                element,
                mask,
                ..
            } = *statement
            else {
                return;
            };
            let Some(output) = program
                .outputs
                .iter()
                .find(|output| output.variable == variable)
            else {
                return;
            };
            if output.broadcast
                || element.dynamic.is_some()
                || output.location + element.constant == attachment
            {
                channels |= mask;
            }
        },
    );
    channels
}

fn buffers(reference: &Reference, script: &Script) -> impl Iterator<Item = Plane> {
    let mut before: BTreeMap<(BlockKind, u32), Vec<u32>> = BTreeMap::new();
    for command in script.commands() {
        match *command {
            Command::Buffer {
                kind,
                binding,
                size,
            } => {
                before.insert((kind, binding), vec![0; size as usize / 4]);
            }
            Command::BufferWord {
                kind,
                binding,
                offset,
                bits,
                ..
            } => {
                let word = before
                    .get_mut(&(kind, binding))
                    .and_then(|words| words.get_mut(offset as usize / 4));
                if let Some(word) = word {
                    *word = bits;
                }
            }
            _ => {}
        }
    }
    before.into_iter().filter_map(|((kind, binding), before)| {
        let ranges = reference.buffer(kind, binding)?;
        let samples = (0..ranges.len())
            .filter(|&word| Some(ranges[word]) != before.get(word).map(|&b| Range::Bits(b)));
        let source = Source::Buffer(kind, binding);
        let size = Size::new(ranges.len() as u32, 1);
        let samples = samples.collect();
        Some(Plane {
            source,
            ranges,
            format: None,
            size,
            unit: None,
            samples,
            channels: 1,
        })
    })
}

fn images(
    reference: &Reference,
    script: &Script,
    fresh: &[Option<Vec<Range>>],
) -> impl Iterator<Item = (Target, Plane)> {
    let state = reference.state();
    let units = made_textures(script).collect::<Vec<_>>();
    let textures: BTreeSet<_> = (0..state.program.images.len())
        .filter_map(|image| state.image_texture(image))
        .collect();
    textures.into_iter().filter_map(move |texture| {
        let unit = units[texture];
        let spec = &state.textures[texture].spec;
        let ranges = reference.image(unit)?;
        let is_changed = |&texel: &usize| {
            let words = 4 * texel..4 * texel + 4;
            fresh[texture]
                .as_ref()
                .and_then(|fresh| fresh.get(words.clone()))
                != ranges.get(words)
        };
        let samples = (0..ranges.len() / 4).filter(is_changed).collect();
        let source = Source::Image(unit);
        let size = Size::new(spec.size[0], spec.size[1]);
        let format = Some(spec.format);
        Some((
            spec.target,
            Plane {
                source,
                ranges,
                format,
                size,
                unit: Some(unit),
                samples,
                channels: 0xf,
            },
        ))
    })
}

#[cfg(test)]
mod tests {
    use shadersim_glsl::ShaderTest;

    use super::*;

    #[test]
    fn a_background_that_may_round_either_way_is_no_sample() {
        let text = "[require]\nGLSL >= 1.10\nSIZE 8 8\n[vertex shader passthrough]\n\
            [fragment shader]\nvoid main() { vec4 unset; gl_FragColor = unset; }\n\
            [test]\nclear color 0.5 0.5 0.5 0.5\nclear\ndraw rect ortho 0 0 2 2\n";
        let test = ShaderTest::parse("a", text).unwrap();
        let program = Program::compile(&test).unwrap();
        let script = Script::parse(&test).unwrap();
        let expectation = Expectation::within(&program, script, Model::ADRENO, None).unwrap();
        assert_eq!(
            expectation.count(),
            Samples {
                total: 4,
                conclusive: 0
            }
        );
    }
}
