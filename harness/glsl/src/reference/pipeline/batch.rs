//! What the stages before the rasteriser hand on to it.

use std::ops;
use std::rc::Rc;

use super::vertex::Shaded;
use crate::program::Topology;
use crate::reference::Range;
use crate::script::Group;

/// Something to draw, by the numbers of its vertices.
#[derive(Clone)]
pub enum Form {
    Point(usize),
    /// The last corner provokes.
    Triangle([usize; 3]),
    /// Anything in the box around these. Lines are followed no further than that.
    Within(Group),
    Anywhere,
}

impl Form {
    pub fn of(topology: Topology, vertices: &[usize]) -> Self {
        let corners: Group = topology.corners().iter().map(|&at| vertices[at]).collect();
        match corners[..] {
            [only] => Self::Point(only),
            [a, b, c] => Self::Triangle([a, b, c]),
            _ => Self::Within(corners),
        }
    }
}

pub struct Shape {
    pub form: Form,
    /// The number, in its instance, of the primitive or patch that it came from.
    pub id: u32,
}

/// A primitive that the tessellator may make.
pub struct Candidate {
    /// Its vertices, as the tessellator counts them.
    pub vertices: Group,
    /// What becomes of it, in [`Batch::shapes`].
    pub shapes: ops::Range<usize>,
}

/// A part of a patch that is filled independently of the others.
pub struct Region {
    pub candidates: Vec<Candidate>,
    /// So many of them, from the first, are one way to fill it.
    pub usual: usize,
    /// Whether each candidate is drawn as it is, with no geometry shader.
    pub keeps_vertices: bool,
}

/// Shapes that share their vertices.
pub struct Batch<'w> {
    pub shaded: Rc<Shaded<'w>>,
    pub shapes: Vec<Shape>,
    /// If there are any, the shapes are all that one patch may become, in no order. If not, they
    /// are all drawn, one after another.
    pub regions: Vec<Region>,
}

impl Region {
    /// Whether some of its candidates are not made.
    pub fn has_choice(&self) -> bool {
        self.candidates.len() > self.usual
    }
}

impl Batch<'_> {
    /// The position of each corner of each shape.
    pub fn positions(&self) -> Vec<[Range; 4]> {
        let mut positions = Vec::new();
        for shape in &self.shapes {
            let vertices = match &shape.form {
                Form::Point(only) => std::slice::from_ref(only),
                Form::Triangle(corners) => corners,
                Form::Within(vertices) => &vertices[..],
                Form::Anywhere => {
                    positions.push([Range::Any; 4]);
                    continue;
                }
            };
            positions.extend(vertices.iter().map(|&vertex| self.shaded.position(vertex)));
        }
        positions
    }
}
