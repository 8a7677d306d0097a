//! The primitives or patches that are drawn for a program whose shaders say what they must be.
//!
//! No one vertex has a position of its own there. But if all the vertices of a piece are given the
//! same attributes, the whole piece lands in one place, and Newton's method can aim that. Three
//! such *anchors* are found, and the vertices are laid out in the plane through them.

use rand::Rng;
use rand::seq::IndexedRandom;
use rand_chacha::ChaCha8Rng;
use shadersim_glsl::Program;
use shadersim_glsl::ir::{Bits, Builtin, Scalar, Shader, walk};
use shadersim_glsl::program::{Domain, Evaluation, Link, Spacing, Topology};
use shadersim_glsl::reference::Reference;
use shadersim_glsl::script::{Command, Draw, PatchParameter, Primitive, VertexData};

use super::placement::{COVERING, POINT, Placer, Point, aim, cell, is_in_view, project};
use super::scene::Scene;

/// Anchors for a square that is the window.
const WINDOW: [Point; 3] = [[-1.0, -1.0, -0.25], [1.0, -1.0, 0.25], [-1.0, 1.0, 0.0]];
/// Anchors for a piece whose vertices are all in view, and away from the edges of pixels.
const INSIDE: [Point; 3] = [
    [-0.84375, -0.84375, -0.25],
    [0.65625, -0.84375, 0.25],
    [-0.84375, 0.65625, 0.0],
];
/// How far apart the vertices are while an anchor is sought. Some shaders divide by that distance.
const SPREADS: [f32; 2] = [0.0, 1.0 / 16.0];

/// How far a vertex lies from the first anchor towards the second, and towards the third.
type Shares = [f32; 2];

/// One draw of alike primitives or patches, each on top of the one before.
pub(super) struct Pieces {
    primitive: Primitive,
    /// By vertex of a piece.
    layout: Vec<Shares>,
    /// Where the anchors are to land. A piece of one vertex has one.
    targets: Vec<Point>,
    /// If the other attributes of a patch are to lie in a plane too, its slope. Only then do all
    /// the ways to cut it into triangles give the same picture.
    slope: Option<f32>,
    pub settings: Vec<Command>,
    scene: Scene,
}

impl Pieces {
    /// Whether a program is drawn so.
    pub fn suit(program: &Program) -> bool {
        program.makes().is_some() || reads_primitive_id(program)
    }

    pub fn new(program: &Program, scene: Scene, random: &mut ChaCha8Rng) -> Self {
        let mut pieces = match (&program.evaluation, &program.geometry) {
            (Some(evaluation), _) => Self::patches(program, evaluation, scene, random),
            (None, Some(geometry)) => Self::primitives(geometry.takes, scene),
            (None, None) if scene.is_point => Self::primitives(Topology::Points, scene),
            (None, None) => Self::primitives(Topology::Triangles, scene),
        };
        // What a geometry shader makes may be larger or smaller than what it is given.
        let is_inside = program.makes() == Some(Topology::Points)
            || program.geometry.is_some() && random.random_ratio(1, 3);
        if pieces.layout.len() == 1 {
            pieces.targets = vec![POINT];
        } else if is_inside {
            pieces.targets = INSIDE.into();
        }
        pieces
    }

    fn primitives(topology: Topology, scene: Scene) -> Self {
        let (primitive, layout): (_, &[Shares]) = match topology {
            Topology::Points => (Primitive::Points, &[[0.0, 0.0]]),
            Topology::Lines => (Primitive::Lines, &[[0.0, 0.25], [0.5, 0.25]]),
            Topology::LinesAdjacency => (
                Primitive::LinesAdjacency,
                &[[0.0, 0.0], [0.0, 0.25], [0.5, 0.25], [0.5, 0.5]],
            ),
            Topology::Triangles => (Primitive::Triangles, &[[0.0, 0.0], [1.0, 0.0], [0.0, 1.0]]),
            Topology::TrianglesAdjacency => (
                Primitive::TrianglesAdjacency,
                &[
                    [0.0, 0.0],
                    [0.5, -0.25],
                    [1.0, 0.0],
                    [0.75, 0.75],
                    [0.0, 1.0],
                    [-0.25, 0.5],
                ],
            ),
        };
        Self {
            primitive,
            layout: layout.into(),
            targets: COVERING.into(),
            slope: None,
            settings: Vec::new(),
            scene,
        }
    }

    fn patches(
        program: &Program,
        evaluation: &Evaluation,
        scene: Scene,
        random: &mut ChaCha8Rng,
    ) -> Self {
        let size = patch_size(program, evaluation, random);
        let mut settings = vec![Command::Patch(PatchParameter::Vertices(size))];
        if program.control.is_none() && !program.version.es {
            // Only at these levels does GL say where the vertices are.
            let choices: &[f32] = match evaluation.spacing {
                Spacing::Equal => &[1.0, 1.0, 2.0, 2.5, 4.0],
                Spacing::FractionalEven => &[1.0, 2.0, 4.0],
                Spacing::FractionalOdd => &[1.0, 3.0, 3.0, 3.0],
            };
            let mut level = |()| choices.choose(random).copied().unwrap_or(1.0);
            settings.push(Command::Patch(PatchParameter::OuterLevels(
                [(); 4].map(&mut level),
            )));
            settings.push(Command::Patch(PatchParameter::InnerLevels(
                [(); 2].map(&mut level),
            )));
        }
        let is_triangle = evaluation.domain == Domain::Triangles;
        let mut layout = if is_triangle {
            triangle_layout(size)
        } else {
            grid_layout(size)
        };
        // The corners of a quad come row by row, or all the way round.
        if !is_triangle && size == 4 && random.random() {
            layout.swap(2, 3);
        }
        Self {
            primitive: Primitive::Patches,
            layout,
            targets: if is_triangle { COVERING } else { WINDOW }.into(),
            slope: [1.0, 1.0, 0.25, 0.0625].choose(random).copied(),
            settings,
            scene,
        }
    }

    /// The rows of vertex data that it needs.
    pub fn rows(&self) -> u32 {
        self.scene.first_vertex + self.scene.primitives * self.layout.len() as u32
    }

    pub fn draw(&self) -> Draw {
        Draw::Arrays {
            primitive: self.primitive,
            first: self.scene.first_vertex,
            count: self.rows() - self.scene.first_vertex,
            instances: self.scene.instances,
        }
    }

    fn pieces<'d>(
        &self,
        data: &'d mut VertexData,
    ) -> impl Iterator<Item = &'d mut [Vec<Bits>]> + use<'d> {
        let rows = data.rows.get_mut(self.scene.first_vertex as usize..);
        rows.unwrap_or_default().chunks_mut(self.layout.len())
    }

    /// Changes the data so that the pieces are in place, and gives the attribute that does it.
    pub fn place(
        &self,
        reference: &mut Reference,
        data: &mut VertexData,
        placer: &Placer,
    ) -> Option<String> {
        if let Some(slope) = self.slope {
            self.flatten(data, slope);
        }
        for spread in SPREADS {
            for column in placer.columns(data) {
                let anchors = (0..self.targets.len())
                    .map(|index| self.anchor(reference, data, column, index, spread));
                let Some(mut anchors) = anchors.collect::<Option<Vec<_>>>() else {
                    continue;
                };
                anchors.resize(3, anchors[0]);
                self.lay_out(data, column, [anchors[0], anchors[1], anchors[2]]);
                if self.faces_wrongly(reference, data) {
                    self.lay_out(data, column, [anchors[0], anchors[2], anchors[1]]);
                }
                return Some(data.columns[column].name.clone());
            }
        }
        None
    }

    /// Whether they may be seen, and from the side that two-sided colours need.
    pub fn are_in_view(&self, reference: &mut Reference, data: &VertexData) -> bool {
        is_in_view(reference, &self.draw(), data)
            && !(self.scene.is_two_sided && self.faces_wrongly(reference, data))
    }

    /// Whether the last triangle that is made shows another face than the scene asks for.
    fn faces_wrongly(&self, reference: &mut Reference, data: &VertexData) -> bool {
        let makes = reference.state().program.makes();
        let positions = reference.positions(&self.draw(), data).unwrap_or_default();
        let corners = positions
            .last_chunk()
            .map(|corners: &[_; 3]| corners.map(project));
        let is_back = match corners {
            Some([Some(a), Some(b), Some(c)])
                if makes.is_none_or(|it| it == Topology::Triangles) =>
            {
                (b[0] - a[0]) * (c[1] - a[1]) < (c[0] - a[0]) * (b[1] - a[1])
            }
            _ => false,
        };
        self.scene
            .is_back_face
            .is_some_and(|wanted| wanted != is_back)
    }

    /// The value of a column that takes the middle of the first thing that is made to a target.
    fn anchor(
        &self,
        reference: &mut Reference,
        data: &VertexData,
        column: usize,
        index: usize,
        spread: f32,
    ) -> Option<Point> {
        let mut data = data.clone();
        // The last piece is the one that is seen, so its vertex at the anchor stands for all.
        let shares = [[0.0, 0.0], [1.0, 0.0], [0.0, 1.0]][index];
        let vertex = self.layout.iter().position(|&it| it == shares).unwrap_or(0);
        let model = self.pieces(&mut data).last()?[vertex].clone();
        data.rows.fill(model.clone());
        let lanes = data.columns[column].ty.lanes;
        let position = |[x, y, z]: Point| {
            self.lay_out(
                &mut data,
                column,
                [[x, y, z], [x + spread, y, z], [x, y + spread, z]],
            );
            // A geometry shader may make several things that lie far apart.
            let mut positions = reference.positions(&self.draw(), &data).ok()?;
            positions.truncate(3);
            middle(&positions)
        };
        aim(
            position,
            self.targets[index],
            f32::from_bits(model[column][2]),
            lanes,
        )
    }

    fn lay_out(&self, data: &mut VertexData, column: usize, anchors: [Point; 3]) {
        for piece in self.pieces(data) {
            for (row, &shares) in piece.iter_mut().zip(&self.layout) {
                row[column] =
                    cell([0, 1, 2].map(|axis| between(anchors.map(|it| it[axis]), shares)));
            }
        }
    }

    /// Puts each float of each piece in the plane that its first three vertices give.
    fn flatten(&self, data: &mut VertexData, slope: f32) {
        let is_float = |&column: &usize| data.columns[column].ty.scalar == Scalar::Float;
        let columns = Vec::from_iter((0..data.columns.len()).filter(is_float));
        for piece in self.pieces(data).filter(|piece| piece.len() >= 3) {
            for &column in &columns {
                let anchors = [0, 1, 2].map(|vertex| piece[vertex][column].map(f32::from_bits));
                for (row, shares) in piece.iter_mut().zip(&self.layout) {
                    let shares = shares.map(|share| slope * share);
                    row[column] = [0, 1, 2, 3]
                        .map(|lane| between(anchors.map(|it| it[lane]), shares).to_bits());
                }
            }
        }
    }
}

fn between([first, second, third]: [f32; 3], shares: Shares) -> f32 {
    first + shares[0] * (second - first) + shares[1] * (third - first)
}

/// The middle of the box around some positions.
fn middle(positions: &[[f32; 4]]) -> Option<Point> {
    let mut low = project(*positions.first()?)?;
    let mut high = low;
    for &position in positions {
        let point = project(position)?;
        low = [0, 1, 2].map(|axis| low[axis].min(point[axis]));
        high = [0, 1, 2].map(|axis| high[axis].max(point[axis]));
    }
    Some([0, 1, 2].map(|axis| low[axis].midpoint(high[axis])))
}

/// The three corners, and then places along the sides.
fn triangle_layout(size: u32) -> Vec<Shares> {
    let place = |index: u32| {
        let along = 1.0 - 0.5f32.powi((index / 3) as i32);
        [[along, 0.0], [1.0 - along, along], [0.0, 1.0 - along]][index as usize % 3]
    };
    (0..size).map(place).collect()
}

/// Row by row, in a grid that is as square as can be.
fn grid_layout(size: u32) -> Vec<Shares> {
    let columns = size.div_ceil(size.isqrt());
    let rows = size.div_ceil(columns);
    let share = |index: u32, count: u32| index as f32 / (count - 1).max(1) as f32;
    (0..size)
        .map(|index| {
            [
                share(index % columns, columns),
                share(index / columns, rows),
            ]
        })
        .collect()
}

/// No shader states the size of the patches that it is given, so this guesses.
fn patch_size(program: &Program, evaluation: &Evaluation, random: &mut ChaCha8Rng) -> u32 {
    let corners = match evaluation.domain {
        Domain::Isolines => 2,
        Domain::Triangles => 3,
        Domain::Quads => 4,
    };
    let (named, is_indexed) = match &program.control {
        Some(control) => vertices_read(&control.shader, &control.inputs),
        None => vertices_read(&evaluation.shader, &evaluation.inputs),
    };
    let likely = match &program.control {
        _ if !is_indexed => named,
        Some(control) => control.vertices,
        None => corners,
    };
    let sizes = [likely, likely, likely, likely, corners, 16];
    let choices = &sizes[..if is_indexed { 6 } else { 5 }];
    choices
        .choose(random)
        .copied()
        .unwrap_or(likely)
        .max(named)
        .max(1)
}

/// How many vertices a shader names by constants, and whether it computes a subscript too.
fn vertices_read(shader: &Shader, inputs: &[Link]) -> (u32, bool) {
    let mut named = 0;
    let mut is_indexed = false;
    walk(&shader.body, &mut |statement| {
        if let Some((variable, element)) = statement.accessed()
            && let Some(link) = inputs.iter().find(|link| link.input == variable)
            && let Some(stride) = link.stride
        {
            named = named.max(element.constant / stride + 1);
            is_indexed |= element.dynamic.is_some();
        }
    });
    (named, is_indexed)
}

fn reads_primitive_id(program: &Program) -> bool {
    program
        .shaders()
        .any(|shader| shader.builtin(Builtin::PrimitiveId).is_some())
}
