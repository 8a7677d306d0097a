//! From one primitive to the tile buffer: batches of quads go through the PP and the fragment
//! tests.

use super::state::FragmentState;
use super::tile_buffer::{DEPTH_MAX, TileBuffer};
use crate::Fault;
use crate::gpu::Instruments;
use crate::gpu::blend::ColorWriter;
use crate::gpu::depth::{DepthStencilTest, OFFSET_UNIT, quantised};
use crate::gpu::raster::{self, Primitive, Quad, Rect};
use crate::machine::Compare;
use crate::machine::observer::{Invocation, Observer};
use crate::machine::simd::with_simd;
use crate::machine::surface::Rows;
use crate::pp::Register;
use crate::pp::exec::{
    Attribute, Core, Fragments, Location, Program, Record, Resources, THREADS, Threads, Values,
    bits_of, each_thread,
};

const QUADS: usize = THREADS / 4;

/// The components of a vertex's varyings, four to a vec4. `None` is one that does not exist.
pub type Corner = [Option<f32>];

/// Everything that the primitives of a draw share.
pub struct Pass<'a> {
    /// Runs the shader.
    pub core: &'a mut Core,
    /// The fragment shader, with its interface.
    pub program: &'a Program,
    /// Collects what the shader does.
    pub record: &'a mut Record,
    /// What is asked besides the drawing.
    pub instruments: &'a mut Instruments,
    /// Its uniforms and textures.
    pub resources: Resources<'a>,
    /// The tests and the blending.
    pub state: FragmentState,
    /// The pixels that may be drawn.
    pub scissor: Rect,
    /// Fragments whose depth lies outside this are dropped, which is all the clipping there is.
    pub depth_range: Option<[f32; 2]>,
    /// If set, `gl_FragCoord.y` counts down from this.
    pub flip_height: Option<f32>,
}

/// Some quads of one primitive.
struct Batch<'a> {
    primitive: &'a Primitive,
    corners: [&'a Corner; 3],
    faces_front: bool,
    flip_height: Option<f32>,
    quads: Vec<Quad>,
    /// The threads that those cover.
    covered: Threads,
    /// Each thread's weights of the second and the third corner.
    weights: [Values; 2],
}

impl Pass<'_> {
    /// Draws a primitive.
    pub fn draw(
        &mut self,
        buffer: &mut TileBuffer,
        mut primitive: Primitive,
        corners: [&Corner; 3],
    ) -> Result<(), Fault> {
        let state = self.state;
        let faces_front = primitive
            .has_positive_area()
            .is_none_or(|positive| positive != state.front_is_counter_clockwise);
        let scissor = self.scissor.intersect(&Rect {
            x: 0..buffer.width,
            y: 0..buffer.height,
        });
        let unoffset = primitive.clone();
        let [slope_factor, steps] = state.depth_offset.map(f64::from);
        primitive
            .offset_depth(slope_factor * primitive.depth_slope() + steps * f64::from(OFFSET_UNIT));

        let stencil = state.stencil[usize::from(!faces_front)];
        let tests = DepthStencilTest {
            compare: state.depth_compare,
            write_depth: state.write_depth,
            stencil,
        };
        let tests = Some(tests)
            .filter(|it| it.compare != Compare::Always || it.write_depth || it.stencil.is_some());
        let (early_tests, late_tests) = if self.program.shader().interface.early_z {
            (tests, None)
        } else {
            (None, tests)
        };

        let quads = Vec::with_capacity(QUADS);
        let weights = [[0.0; THREADS]; 2];
        let mut batch = Batch {
            primitive: &primitive,
            corners,
            faces_front,
            flip_height: self.flip_height,
            quads,
            covered: 0,
            weights,
        };
        let depth_range = self.depth_range.map(|[near, far]| near..=far);
        let clipping =
            depth_range.filter(|range| !unoffset.has_depths_within(&scissor, range.clone()));
        let mut remaining = primitive.quads(&scissor);
        loop {
            if clipping.is_none() && early_tests.is_none() {
                remaining.fill(&mut batch.quads, QUADS);
            }
            while batch.quads.len() < QUADS
                && let Some(mut quad) = remaining.next()
            {
                if let Some(range) = &clipping {
                    keep(&mut quad, |quad, lane| {
                        range.contains(&unoffset.depth(quad.center(lane)))
                    });
                }
                if let Some(tests) = &early_tests {
                    keep(&mut quad, |quad, lane| {
                        let depth = primitive.depth(quad.center(lane));
                        test(tests, buffer, quad.pixel(lane), depth)
                    });
                }
                if quad.coverage != 0 {
                    batch.quads.push(quad);
                }
            }
            if batch.quads.is_empty() {
                return Ok(());
            }
            self.shade(&mut batch, late_tests.as_ref(), buffer)?;
        }
    }

    /// Runs a batch, merges its results and empties it.
    fn shade(
        &mut self,
        batch: &mut Batch,
        tests: Option<&DepthStencilTest>,
        buffer: &mut TileBuffer,
    ) -> Result<(), Fault> {
        compute_weights(batch.primitive, &batch.quads, &mut batch.weights);
        batch.covered = batch.quads.iter().rfold(0, |threads, quad| {
            threads << 4 | Threads::from(quad.coverage)
        });
        if self.instruments.probe_allowance > 0 {
            self.core.probe(
                self.program,
                self.resources,
                batch,
                self.record,
                &mut self.instruments.probe_allowance,
            );
        }
        let mut observer = self
            .instruments
            .trace
            .as_mut()
            .map(|trace| trace as &mut dyn Observer<Location>);
        if let Some(observer) = &mut observer {
            observer.launch(0, &|thread| {
                let quad = batch.quads.get(thread / 4)?;
                Some(Invocation::Fragment {
                    pixel: quad.pixel(thread % 4),
                    is_helper: !quad.covers(thread % 4),
                })
            });
        }
        let finished =
            self.core
                .run_observed(self.program, self.resources, batch, self.record, observer)?;
        let mut kept = finished & batch.covered();

        let state = &self.state;
        let interface = &self.program.shader().interface;
        let lanes =
            |register: Register| [0, 1, 2, 3].map(|lane| self.core.lane(register.lane(lane)).0);
        let color = lanes(interface.color.unwrap_or_default());
        let second = interface.color1.map_or(color, lanes);
        let depth = interface.depth.map(|register| lanes(register)[0]);
        let alpha = if state.alpha_to_one {
            &[1.0; THREADS]
        } else {
            color[3]
        };
        let color = [
            bits_of(color[0]),
            bits_of(color[1]),
            bits_of(color[2]),
            bits_of(alpha),
        ];

        if state.alpha_test.compare != Compare::Always || tests.is_some() {
            for thread in each_thread(kept) {
                let quad = batch.quads[thread / 4];
                let lane = thread % 4;
                let depth = || {
                    depth.map_or_else(
                        || batch.primitive.depth(quad.center(lane)),
                        |values| values[thread],
                    )
                };
                let passes = state.alpha_test.passes(alpha[thread])
                    && tests.is_none_or(|tests| test(tests, buffer, quad.pixel(lane), depth()));
                kept &= !(Threads::from(!passes) << thread);
            }
        }
        let mut rows = Rows::packed(
            &mut buffer.color,
            [buffer.width, buffer.height],
            buffer.format,
        );
        let writer = ColorWriter::new(buffer.format, state.combine, state.color_mask);
        let second = |thread: usize| second.map(|values| values[thread].to_bits());
        writer.write_quads(&color, second, &batch.quads, kept.into(), &mut rows);
        batch.quads.clear();
        Ok(())
    }
}

/// Uncovers the lanes for which something does not hold.
#[inline]
fn keep(quad: &mut Quad, mut holds: impl FnMut(Quad, usize) -> bool) {
    for lane in 0..4 {
        if quad.covers(lane) && !holds(*quad, lane) {
            quad.coverage &= !(1 << lane);
        }
    }
}

#[inline]
fn test(tests: &DepthStencilTest, buffer: &mut TileBuffer, pixel: [u32; 2], depth: f32) -> bool {
    let index = buffer.index(pixel);
    let depth = quantised(depth, DEPTH_MAX);
    tests.apply(depth, &mut buffer.depth[index], &mut buffer.stencil[index])
}

with_simd! {
    fn compute_weights(primitive: &Primitive, quads: &[Quad], weights: &mut [Values; 2]) {
        let mut centers = [[0.0; THREADS]; 2];
        for (thread, quad) in (0..THREADS).step_by(4).zip(quads) {
            let [x, y] = quad.center(0);
            centers[0][thread..thread + 4].copy_from_slice(&[x, x + 1.0, x, x + 1.0]);
            centers[1][thread..thread + 4].copy_from_slice(&[y, y, y + 1.0, y + 1.0]);
        }
        for thread in 0..THREADS {
            [weights[0][thread], weights[1][thread]] =
                primitive.weights([centers[0][thread], centers[1][thread]]);
        }
    }
}

with_simd! {
    fn interpolate_varying(corners: [f32; 3], weights: &[Values; 2], out: &mut Values) {
        for thread in 0..THREADS {
            out[thread] = raster::interpolate(corners, [weights[0][thread], weights[1][thread]]);
        }
    }
}

impl Batch<'_> {
    fn fill(&self, out: &mut Values, value: impl Fn([f64; 2]) -> f32) {
        for (values, quad) in out.chunks_exact_mut(4).zip(&self.quads) {
            values.copy_from_slice(&[0, 1, 2, 3].map(|lane| value(quad.center(lane))));
        }
    }
}

impl Fragments for Batch<'_> {
    fn threads(&self) -> Threads {
        Threads::MAX >> (THREADS - 4 * self.quads.len())
    }

    fn covered(&self) -> Threads {
        self.covered
    }

    fn interpolate(&self, attribute: Attribute, out: &mut Values) -> bool {
        let primitive = self.primitive;
        match attribute {
            Attribute::Varying(component) => {
                let [Some(a), Some(b), Some(c)] =
                    self.corners.map(|corner| *corner.get(component)?)
                else {
                    return false;
                };
                interpolate_varying([a, b, c], &self.weights, out);
            }
            Attribute::FragCoord(0) => self.fill(out, |[x, _]| x as f32),
            Attribute::FragCoord(1) => self.fill(out, |[_, y]| {
                self.flip_height.map_or(y as f32, |top| top - y as f32)
            }),
            Attribute::FragCoord(2) => self.fill(out, |center| primitive.depth(center)),
            Attribute::FragCoord(_) => self.fill(out, |center| primitive.inverse_w(center).recip()),
            Attribute::PointCoord(lane) => self.fill(out, |center| {
                primitive.point_coordinates(center)[usize::from(lane % 2)]
            }),
            Attribute::FrontFacing => out.fill(f32::from(self.faces_front)),
        }
        true
    }
}
