//! Runs a draw: from vertices to primitives, and from their quads through the fragment shader to
//! pixels.

use rustc_hash::FxHashSet;

use super::batch::{Batch, Form, Region};
use super::inputs::Inputs;
use super::output::{Pixel, Target, Writer};
use super::overlay::{Overlay, vouching};
use super::primitive::{Assembled, Cover, Degenerate, EdgeKey, Primitive, Raster};
use super::stages::Stages;
use super::vertex::Shaded;
use crate::Stage;
use crate::error::Result;
use crate::ir::{Builtin, Precision, Storage};
use crate::program::{Interpolation, Varying};
use crate::reference::model::Format;
use crate::reference::number::Lane;
use crate::reference::shader::{Column, Context, Fate, Plan, Results, Wave};
use crate::script::{Capability, State};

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
    /// Takes the fragments while a patch is drawn.
    overlay: Option<Overlay>,
}

/// A point or a triangle that is being drawn.
#[derive(Clone, Copy)]
struct Subject<'s> {
    primitive: &'s Primitive,
    shaded: &'s Shaded<'s>,
    id: u32,
    /// Whether it covers its pixels for all the candidates of its region.
    vouches: bool,
}

pub fn draw<'a>(
    context: &mut Context<'a>,
    state: &State,
    mut stages: Stages,
    fragment: &Plan,
    target: &mut Target<'a>,
) -> Result<()> {
    let raster = Raster {
        size: [state.window.width, state.window.height],
        is_nominal: context.model.is_nominal,
        keeps_clipped: false,
    };
    let writer = Writer::new(target);
    let mut draw = Draw {
        context,
        state,
        plan: fragment,
        writer,
        inner_edges: FxHashSet::default(),
        fragments_so_far: 0,
        overlay: None,
    };
    while let Some(batch) = stages.next(draw.context)? {
        draw.batch(&batch, raster)?;
    }
    Ok(())
}

fn assemble(form: &Form, shaded: &Shaded, state: &State, raster: Raster) -> Assembled {
    let corner = |index: usize| shaded.corner(index, state).ok_or(raster.everywhere());
    match *form {
        Form::Point(index) => {
            let size = point_size(shaded, index, state)
                .real()
                .filter(|size| size.low > 0.0 && size.high <= MAX_POINT_SIZE);
            raster.point(
                corner(index)?,
                size.ok_or(raster.everywhere())?
                    .clamped(1.0, MAX_POINT_SIZE),
            )
        }
        Form::Triangle([a, b, c]) => raster.triangle([corner(a)?, corner(b)?, corner(c)?]),
        Form::Within(ref vertices) => {
            let corners = vertices.iter().map(|&index| corner(index));
            Err(raster.within(&corners.collect::<std::result::Result<Vec<_>, _>>()?))
        }
        Form::Anywhere => Err(raster.everywhere()),
    }
}

fn point_size(shaded: &Shaded, vertex: usize, state: &State) -> Lane {
    let shader = shaded.plan.shader;
    let has_size = if state.program.version.es {
        shader.stage == Stage::Vertex || shader.builtin(Builtin::PointSize).is_some()
    } else {
        state.is_enabled(Capability::ProgramPointSize)
    };
    if has_size {
        shaded.builtin(Builtin::PointSize, 0, vertex)[0]
    } else {
        Lane::float(1.0)
    }
}

impl Draw<'_, '_> {
    fn batch(&mut self, batch: &Batch, raster: Raster) -> Result<()> {
        let shaded = &*batch.shaded;
        let raster = Raster {
            keeps_clipped: batch.regions.iter().any(Region::has_choice),
            ..raster
        };
        let assembled = Vec::from_iter(
            batch
                .shapes
                .iter()
                .map(|shape| assemble(&shape.form, shaded, self.state, raster)),
        );
        if batch.regions.is_empty() {
            self.find_inner_edges(&assembled);
        } else {
            self.inner_edges.clear();
            self.overlay = Some(Overlay::default());
        }
        if self.plan.writes_memory && batch.regions.iter().any(Region::has_choice) {
            self.context.memory.spoil();
        }
        let vouching = vouching(&batch.regions, &assembled);
        for (index, primitive) in assembled.into_iter().enumerate() {
            match primitive {
                Ok(ref primitive) => self.rasterise(Subject {
                    primitive,
                    shaded,
                    id: batch.shapes[index].id,
                    vouches: vouching[index],
                })?,
                Err(Degenerate::Unknown(bounds)) => self.blot(bounds),
                Err(Degenerate::Empty) => {}
            }
        }
        if let Some(overlay) = self.overlay.take() {
            overlay.write(&mut self.writer, self.context.memory);
        }
        Ok(())
    }

    fn is_flat(&self, varying: &Varying) -> bool {
        varying.interpolation == Interpolation::Flat
            || (varying.interpolation == Interpolation::ShadeModel && self.state.flat_shading)
    }

    /// A side effect must happen once, so a pixel on a shared edge cannot be drawn both ways. If
    /// nothing is flat, the two ways are the same.
    fn find_inner_edges(&mut self, primitives: &[Assembled]) {
        let reads_id = self.plan.shader.builtin(Builtin::PrimitiveId).is_some();
        if self.plan.writes_memory
            && !reads_id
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

    fn unknown_pixel(&self) -> Pixel {
        let attachments = self.writer.target.attachments.iter();
        Pixel {
            colours: attachments.map(|_| Default::default()).collect(),
            depth: Lane::Undefined,
            is_drawn: false,
        }
    }

    /// Allows for unknown fragments.
    fn blot(&mut self, bounds: [std::ops::Range<u32>; 2]) {
        self.context.effort.undefined_channels.set(u32::MAX);
        let unknown = self.unknown_pixel();
        let [columns, rows] = self.inside(bounds);
        for place in rows.flat_map(|y| columns.clone().map(move |x| [x, y])) {
            self.write(
                Fragment {
                    place,
                    cover: Cover::Maybe,
                },
                Some(&unknown),
                false,
            );
        }
        if self.plan.writes_memory {
            self.context.memory.spoil();
        }
    }

    /// `pixel` is absent if the fragment was discarded.
    fn write(&mut self, fragment: Fragment, pixel: Option<&Pixel>, vouches: bool) {
        let Fragment { place, cover } = fragment;
        let Some(mut overlay) = self.overlay.take() else {
            return self.writer.write(place, cover, pixel, self.context.memory);
        };
        match pixel {
            None => overlay.doubt(place),
            Some(pixel) if pixel.colours.is_empty() => {
                overlay.doubt(place);
                overlay.add(place, &self.unknown_pixel(), self.writer.target);
            }
            Some(pixel) => overlay.add(place, pixel, self.writer.target),
        }
        if vouches {
            overlay.vouch(place, cover);
        }
        self.overlay = Some(overlay);
    }

    /// Notes that a candidate of a patch may cover a pixel and yet leave it alone.
    fn doubt(&mut self, place: [u32; 2]) {
        if let Some(overlay) = &mut self.overlay {
            overlay.doubt(place);
        }
    }

    fn cover(&mut self, primitive: &Primitive, place: [u32; 2]) -> Cover {
        let centre = Fragment::centre(place);
        let settles = |edge| self.context.model.is_nominal || self.inner_edges.contains(&edge);
        let cover = primitive.cover(centre, settles);
        if cover == Cover::No {
            return cover;
        }
        match primitive.kept(centre) {
            Cover::Yes => cover,
            kept => {
                self.doubt(place);
                kept
            }
        }
    }

    fn rasterise(&mut self, subject: Subject) -> Result<()> {
        let primitive = subject.primitive;
        let [columns, rows] = self.inside(primitive.bounds.clone());
        let mut fragments = Vec::new();
        for y in (rows.start & !1..rows.end).step_by(2) {
            for x in (columns.start & !1..columns.end).step_by(2) {
                let quad = [[x, y], [x + 1, y], [x, y + 1], [x + 1, y + 1]].map(|place| {
                    let is_inside = columns.contains(&place[0]) && rows.contains(&place[1]);
                    let cover = if is_inside {
                        self.cover(primitive, place)
                    } else {
                        Cover::No
                    };
                    Fragment { place, cover }
                });
                if quad.iter().any(|fragment| fragment.cover != Cover::No) {
                    fragments.extend(quad);
                }
                if fragments.len() == WAVE_WIDTH {
                    self.shade(subject, &std::mem::take(&mut fragments))?;
                }
            }
        }
        if fragments.is_empty() {
            Ok(())
        } else {
            self.shade(subject, &fragments)
        }
    }

    fn shade(&mut self, subject: Subject, fragments: &[Fragment]) -> Result<()> {
        let Subject {
            primitive, shaded, ..
        } = subject;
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
        let stage = shaded.plan.shader.stage;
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
            let is_layer = source.is_some_and(|it| {
                shaded.plan.shader.variable(it).storage == Storage::Builtin(Builtin::Layer)
            });
            wave.feed(varying.input, |element, lane| {
                let corners = primitive.corners.each_ref().map(|corner| {
                    let value = shaded.output(source, element, lane, corner.index);
                    // The vertex shader may write no more precisely than the fragment shader reads.
                    let is_narrow = declared.precision == Precision::Medium && !model.is_nominal;
                    let format = if is_narrow {
                        model.format(Stage::Vertex, declared.precision)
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
                let any_corner = || {
                    corners[0]
                        .or(corners[1], declared.ty.scalar)
                        .or(corners[2], declared.ty.scalar)
                };
                if is_layer {
                    // No framebuffer here has layers, and a driver may then put 0 for any other.
                    Column::Same(any_corner().or(Lane::Bits(0), declared.ty.scalar))
                } else if is_flat && stage == Stage::Evaluation && !model.is_nominal {
                    // GL does not say which vertex of a tessellated triangle provokes.
                    Column::Same(any_corner())
                } else if is_flat {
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
        wave.feed_builtin(Builtin::PrimitiveId, |_, _| {
            if stage == Stage::Geometry {
                shaded.builtin(Builtin::EmittedPrimitiveId, 0, primitive.corners[2].index)[0]
            } else {
                Lane::Bits(subject.id)
            }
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
                self.doubt(fragment.place);
                Cover::Maybe
            } else {
                fragment.cover
            };
            if let Some(pixel) = &pixel {
                self.note_undefined_channels(pixel);
            }
            self.write(
                Fragment { cover, ..*fragment },
                pixel.as_ref(),
                subject.vouches,
            );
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
