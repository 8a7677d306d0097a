//! Runs a draw: from vertices to primitives, and from their quads through the fragment shader to
//! pixels.

use rustc_hash::FxHashSet;

use super::inputs::Inputs;
use super::output::{Pixel, Target, Writer};
use super::primitive::{Cover, Degenerate, EdgeKey, Primitive, Raster};
use super::vertex::Shaded;
use crate::error::Result;
use crate::ir::{Builtin, Precision};
use crate::program::{Interpolation, Varying};
use crate::reference::model::Format;
use crate::reference::number::Lane;
use crate::reference::shader::{Column, Context, Fate, Plan, Results, Wave};
use crate::script::{Capability, Primitive as Mode, State, Vertices};

/// The most fragments in a wave.
const WAVE_WIDTH: usize = 256;
/// Every GPU here draws points up to this size.
const MAX_POINT_SIZE: f64 = 100.0;

#[derive(Clone, Copy)]
pub(super) struct Fragment {
    pub place: [u32; 2],
    pub cover: Cover,
}

impl Fragment {
    pub fn centre(place: [u32; 2]) -> [f64; 2] {
        place.map(|at| f64::from(at) + 0.5)
    }
}

struct Draw<'d, 'a> {
    context: &'d mut Context<'a>,
    state: &'d State<'d>,
    plan: &'d Plan<'d>,
    writer: Writer<'d, 'a>,
    /// The edges on which it does not matter who takes a tie. Kept only if fragments write memory.
    inner_edges: FxHashSet<EdgeKey>,
    fragments_so_far: u32,
}

pub fn draw<'a>(
    context: &mut Context<'a>,
    state: &State,
    [vertex, fragment]: [&Plan; 2],
    vertices: &Vertices,
    target: &mut Target<'a>,
) -> Result<()> {
    let raster = Raster {
        size: [state.window.width, state.window.height],
        is_nominal: context.model.is_nominal,
    };
    let writer = Writer::new(target);
    let mut draw = Draw {
        context,
        state,
        plan: fragment,
        writer,
        inner_edges: FxHashSet::default(),
        fragments_so_far: 0,
    };
    for instance in 0..vertices.instances {
        let shaded = Shaded::new(draw.context, vertex, vertices, instance)?;
        let primitives = assemble(&shaded, vertices, state, raster);
        draw.find_inner_edges(&primitives);
        for primitive in primitives {
            match primitive {
                Ok(primitive) => draw.rasterise(&primitive, &shaded)?,
                Err(Degenerate::Unknown(bounds)) => draw.blot(bounds),
                Err(Degenerate::Empty) => {}
            }
        }
    }
    Ok(())
}

type Assembled = std::result::Result<Primitive, Degenerate>;

fn assemble(shaded: &Shaded, vertices: &Vertices, state: &State, raster: Raster) -> Vec<Assembled> {
    let corner = |index: usize| shaded.corner(index, state).ok_or(raster.everywhere());
    let has_size = state.program.version.es || state.is_enabled(Capability::ProgramPointSize);
    let point = |index: usize| {
        let size = if has_size {
            shaded.builtin(Builtin::PointSize, 0, index)[0]
        } else {
            Lane::float(1.0)
        };
        let size = size
            .real()
            .filter(|size| size.low > 0.0 && size.high <= MAX_POINT_SIZE);
        raster.point(
            corner(index)?,
            size.ok_or(raster.everywhere())?
                .clamped(1.0, MAX_POINT_SIZE),
        )
    };
    let line = |first: usize| Err(raster.line([corner(2 * first)?, corner(2 * first + 1)?]));
    let triangle = |[a, b, c]: [usize; 3]| raster.triangle([corner(a)?, corner(b)?, corner(c)?]);
    match vertices.primitive {
        Mode::Points => (0..vertices.count as usize).map(point).collect(),
        Mode::Lines => (0..vertices.count as usize / 2).map(line).collect(),
        _ => vertices.triangles().into_iter().map(triangle).collect(),
    }
}

impl Draw<'_, '_> {
    fn is_flat(&self, varying: &Varying) -> bool {
        varying.interpolation == Interpolation::Flat
            || (varying.interpolation == Interpolation::ShadeModel && self.state.flat_shading)
    }

    /// A side effect must happen once, so a pixel on a shared edge cannot be drawn both ways. If
    /// nothing is flat, the two ways are the same.
    fn find_inner_edges(&mut self, primitives: &[Assembled]) {
        if self.plan.writes_memory
            && !self
                .state
                .program
                .varyings
                .iter()
                .any(|varying| self.is_flat(varying))
        {
            let triangles = primitives
                .iter()
                .flatten()
                .filter(|primitive| primitive.sprite.is_none());
            let edges: FxHashSet<_> = triangles.flat_map(Primitive::edge_keys).collect();
            self.inner_edges = edges
                .iter()
                .copied()
                .filter(|&[from, to]| edges.contains(&[to, from]))
                .collect();
        }
    }

    fn inside(&self, bounds: [std::ops::Range<u32>; 2]) -> [std::ops::Range<u32>; 2] {
        [0, 1].map(|axis| bounds[axis].start..bounds[axis].end.min(self.writer.target.size[axis]))
    }

    /// Allows for unknown fragments.
    fn blot(&mut self, bounds: [std::ops::Range<u32>; 2]) {
        self.context.effort.undefined_channels.set(u32::MAX);
        let colours = self
            .writer
            .target
            .attachments
            .iter()
            .map(|_| Default::default())
            .collect();
        let unknown = Pixel {
            colours,
            depth: Lane::Undefined,
            is_drawn: false,
        };
        let [columns, rows] = self.inside(bounds);
        for place in rows.flat_map(|y| columns.clone().map(move |x| [x, y])) {
            self.writer
                .write(place, Cover::Maybe, Some(&unknown), self.context.memory);
        }
        if self.plan.writes_memory {
            self.context.memory.spoil();
        }
    }

    fn rasterise(&mut self, primitive: &Primitive, shaded: &Shaded) -> Result<()> {
        let [columns, rows] = self.inside(primitive.bounds.clone());
        let mut fragments = Vec::new();
        for y in (rows.start & !1..rows.end).step_by(2) {
            for x in (columns.start & !1..columns.end).step_by(2) {
                let quad = [[x, y], [x + 1, y], [x, y + 1], [x + 1, y + 1]].map(|place| {
                    let settles =
                        |edge| self.context.model.is_nominal || self.inner_edges.contains(&edge);
                    let is_inside = columns.contains(&place[0]) && rows.contains(&place[1]);
                    let cover = if is_inside {
                        primitive.cover(Fragment::centre(place), settles)
                    } else {
                        Cover::No
                    };
                    Fragment { place, cover }
                });
                if quad.iter().any(|fragment| fragment.cover != Cover::No) {
                    fragments.extend(quad);
                }
                if fragments.len() == WAVE_WIDTH {
                    self.shade(primitive, shaded, &std::mem::take(&mut fragments))?;
                }
            }
        }
        if fragments.is_empty() {
            Ok(())
        } else {
            self.shade(primitive, shaded, &fragments)
        }
    }

    fn shade(
        &mut self,
        primitive: &Primitive,
        shaded: &Shaded,
        fragments: &[Fragment],
    ) -> Result<()> {
        let is_doubtful = |fragment: &Fragment| !matches!(fragment.cover, Cover::Yes | Cover::No);
        // An early depth test may or may not stop a side effect.
        let may_be_culled =
            self.writer.target.depth_test.is_some() && self.plan.shader.early_fragment_tests;
        if self.plan.writes_memory && (may_be_culled || fragments.iter().any(is_doubtful)) {
            self.context.memory.spoil();
        }
        let numbered = fragments.iter().zip(self.fragments_so_far..);
        let identities =
            numbered.map(|(fragment, number)| (fragment.cover != Cover::No).then_some((number, 0)));
        self.fragments_so_far += fragments.len() as u32;

        let inputs = Inputs::new(primitive, fragments, self.context.model.is_nominal);
        let varyings = &self.state.program.varyings;
        let flat: Vec<_> = varyings
            .iter()
            .map(|varying| self.is_flat(varying))
            .collect();
        let model = self.context.model;
        let mut wave = Wave::new(self.context, self.plan, identities.collect());
        for (varying, is_flat) in varyings.iter().zip(flat) {
            let is_back = !primitive.is_front
                && varying.clamped
                && self.state.is_enabled(Capability::TwoSide);
            let source = if is_back {
                varying.back_output
            } else {
                varying.output
            };
            let declared = self.plan.shader.variable(varying.input);
            wave.feed(varying.input, |element, lane| {
                let corners = primitive.corners.each_ref().map(|corner| {
                    let value = shaded.output(source, element, lane, corner.index);
                    // The vertex shader may write no more precisely than the fragment shader reads.
                    let is_narrow = declared.precision == Precision::Medium && !model.is_nominal;
                    let format = if is_narrow {
                        model.format(crate::Stage::Vertex, declared.precision)
                    } else {
                        &Format::SINGLE
                    };
                    let value = value.held_in(format, declared.ty.scalar);
                    if varying.clamped {
                        inputs.lane(value.real().map(|real| real.clamped(0.0, 1.0)))
                    } else {
                        value
                    }
                });
                if is_flat {
                    Column::Same(corners[2])
                } else {
                    inputs.varying(corners, varying.interpolation)
                }
            });
        }
        wave.feed_builtin(Builtin::FragCoord, |index, lane| {
            inputs.coordinate(index, lane)
        });
        wave.feed_builtin(Builtin::FrontFacing, |_, _| {
            Lane::Bits(primitive.is_front.into())
        });
        // Desktop GL defines it only for point sprites, which no command turns on.
        if self.state.program.version.es {
            wave.feed_builtin(Builtin::PointCoord, |index, axis| {
                inputs.point_coordinate(index, axis)
            });
        }
        let results = wave.run()?;
        for (index, fragment) in fragments
            .iter()
            .enumerate()
            .filter(|(_, fragment)| fragment.cover != Cover::No)
        {
            let pixel = match results.fates[index] {
                // An early test has written the depth before the shader can discard.
                Fate::Discarded if may_be_culled => Some(Pixel {
                    colours: Default::default(),
                    depth: inputs.coordinate(index, 2),
                    is_drawn: false,
                }),
                Fate::Discarded => None,
                _ => Some(self.pixel(&results, &inputs, index)),
            };
            let cover = if results.fates[index] == Fate::Lost {
                Cover::Maybe
            } else {
                fragment.cover
            };
            if let Some(pixel) = &pixel {
                self.note_undefined_channels(pixel);
            }
            self.writer
                .write(fragment.place, cover, pixel.as_ref(), self.context.memory);
        }
        Ok(())
    }

    fn note_undefined_channels(&self, pixel: &Pixel) {
        // Blending reads the first colour too, of which the pixel says nothing.
        let mut undefined = if self.writer.target.multiplies {
            u32::MAX
        } else {
            0
        };
        for (bit, channel) in (0..u32::BITS).zip(pixel.colours.as_flattened()) {
            undefined |= u32::from(*channel == Lane::Undefined) << bit;
        }
        self.context
            .effort
            .undefined_channels
            .update(|earlier| earlier | undefined);
    }

    /// What one invocation sends to the framebuffer.
    fn pixel(&self, results: &Results, inputs: &Inputs, index: usize) -> Pixel {
        let shader = self.plan.shader;
        let target = &*self.writer.target;
        let colours = (0..)
            .zip(&target.attachments)
            .map(|(location, attachment): (u32, _)| {
                if target.multiplies {
                    return attachment.picture.encode(results.vector(
                        self.state.program.second_colour,
                        0,
                        index,
                    ));
                }
                let written = self.state.program.outputs.iter().find_map(|output| {
                    let element = if output.broadcast {
                        0
                    } else {
                        location.checked_sub(output.location)?
                    };
                    let declared = shader.variable(output.variable);
                    (element < declared.length
                        && declared.ty.scalar == attachment.picture.format.scalar())
                    .then(|| results.vector(Some(output.variable), element, index))
                });
                attachment.picture.encode(written.unwrap_or_default())
            });
        let depth = match target
            .depth_test
            .map(|_| shader.builtin(Builtin::FragDepth))
        {
            None => Lane::Undefined,
            Some(written @ Some(_)) if !shader.early_fragment_tests => {
                results.output(written, 0, 0, index)
            }
            Some(_) => inputs.coordinate(index, 2),
        };
        Pixel {
            colours: colours.collect(),
            depth,
            is_drawn: true,
        }
    }
}
