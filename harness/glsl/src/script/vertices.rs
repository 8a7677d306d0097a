//! `[vertex data]`, and the vertices that a draw sends.

use super::{Draw, Primitive, Rectangle, State};
use crate::error::{Error, Result};
use crate::ir::{Bits, Scalar, Type};
use crate::program::Attribute;

/// The most vertices in one draw, counting every instance.
const MAX_VERTICES: u64 = 1 << 20;

/// One column of `[vertex data]`. Only shadersim takes one for `gl_Vertex` or its kin.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Column {
    /// The attribute's name.
    pub name: String,
    /// Which element of an array.
    pub element: u32,
    /// Which column of a matrix.
    pub matrix_column: u32,
    /// What each row gives. Further lanes read as 0, and the fourth as 1.
    pub ty: Type,
}

/// `[vertex data]`
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct VertexData {
    /// The header.
    pub columns: Vec<Column>,
    /// One entry per column in each.
    pub rows: Vec<Vec<Bits>>,
}

impl VertexData {
    /// Keeps only the columns of the attributes for whose name something holds.
    pub fn retain_columns(&mut self, keeps: impl Fn(&str) -> bool) {
        for index in (0..self.columns.len()).rev() {
            if !keeps(&self.columns[index].name) {
                self.columns.remove(index);
                for row in &mut self.rows {
                    row.remove(index);
                }
            }
        }
    }

    /// What a row gives to one element of an attribute's variable.
    fn cell(&self, attribute: &Attribute, element: u32, row: u32) -> Option<Bits> {
        let columns = u32::from(attribute.shape.columns);
        let place = (element / columns, element % columns);
        let feeds = |column: &Column| {
            column.name == attribute.name && (column.element, column.matrix_column) == place
        };
        let index = self.columns.iter().position(feeds)?;
        let ty = self.columns[index].ty;
        Some(padded(
            *self.rows.get(row as usize)?.get(index)?,
            ty.lanes,
            ty.scalar,
        ))
    }
}

/// What one draw sends to the vertex shader.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Vertices {
    /// What they form.
    pub primitive: Primitive,
    /// `gl_VertexID` of the first.
    pub first: u32,
    /// How many there are.
    pub count: u32,
    /// How many times they are drawn.
    pub instances: u32,
    /// By vertex, then by entry of [`crate::Program::attributes`], then by element of that
    /// attribute's variable.
    pub attributes: Vec<Vec<Vec<Bits>>>,
}

impl Vertices {
    /// The corners of each triangle, keeping the winding, with the provoking vertex last. None for
    /// points or lines.
    pub fn triangles(&self) -> Vec<[usize; 3]> {
        let count = self.count as usize;
        match self.primitive {
            Primitive::Points | Primitive::Lines => Vec::new(),
            Primitive::Triangles => (0..count / 3)
                .map(|i| [3 * i, 3 * i + 1, 3 * i + 2])
                .collect(),
            Primitive::TriangleStrip => (2..count)
                .map(|i| [i - 2 + i % 2, i - 1 - i % 2, i])
                .collect(),
            Primitive::TriangleFan => (2..count).map(|i| [0, i - 1, i]).collect(),
            Primitive::Quads => (0..count / 4)
                .flat_map(|quad| [[0, 1, 3], [1, 2, 3]].map(|of| of.map(|i| 4 * quad + i)))
                .collect(),
        }
    }
}

fn corner([x, y, width, height]: Rectangle<f32>, vertex: u32) -> Bits {
    let right = vertex & 1 != 0;
    let upper = vertex & 2 != 0;
    [
        if right { x + width } else { x },
        if upper { y + height } else { y },
        0.0,
        1.0,
    ]
    .map(f32::to_bits)
}

/// `given` with the lanes that it lacks filled in as GL does.
fn padded(given: Bits, lanes: u8, scalar: Scalar) -> Bits {
    let one = if scalar == Scalar::Float {
        1f32.to_bits()
    } else {
        1
    };
    std::array::from_fn(|lane| {
        if lane < lanes.into() {
            given[lane]
        } else {
            [0, 0, 0, one][lane]
        }
    })
}

impl State<'_> {
    /// The vertices of a draw. An attribute that nothing feeds has its current value.
    pub fn vertices(&self, draw: &Draw, data: &VertexData) -> Result<Vertices> {
        let (rect, texture) = match *draw {
            Draw::Arrays {
                primitive,
                first,
                count,
                instances,
            } => {
                return self.array_vertices(
                    Vertices {
                        primitive,
                        first,
                        count,
                        instances,
                        attributes: vec![],
                    },
                    data,
                );
            }
            Draw::Rect { rect, texture } => (rect, texture),
            Draw::OrthoRect(pixels) => (self.in_clip_space(pixels), None),
        };
        let position = self.position_attribute();
        // A rectangle that goes through `gl_Vertex` leaves the arrays of the vertex data enabled.
        let keeps_arrays = position != Some("piglit_vertex") && !self.program.version.es;
        let attributes = self.gather(0..4, |attribute, element, vertex| {
            data.cell(attribute, element, vertex)
                .filter(|_| keeps_arrays)
                .or(match attribute.name.as_str() {
                    name if Some(name) == position && element == 0 => Some(corner(rect, vertex)),
                    "piglit_texcoord" | "gl_MultiTexCoord0" => {
                        texture.map(|texture| corner(texture, vertex))
                    }
                    _ => None,
                })
        });
        Ok(Vertices {
            primitive: Primitive::TriangleStrip,
            first: 0,
            count: 4,
            instances: 1,
            attributes,
        })
    }

    /// The rectangle that covers these pixels of the window.
    pub fn in_clip_space(&self, [x, y, w, h]: [f32; 4]) -> [f32; 4] {
        let width = self.window.width as f32;
        let height = self.window.height as f32;
        let edge = |at: f32, size: f32| (2.0 * f64::from(at / size) - 1.0) as f32;
        [
            edge(x, width),
            edge(y, height),
            2.0 * (w / width),
            2.0 * (h / height),
        ]
    }

    /// The attribute at location 0, which the compatibility profile aliases with `gl_Vertex`.
    fn position_attribute(&self) -> Option<&str> {
        let rank = |attribute: &&Attribute| match attribute.name.as_str() {
            "piglit_vertex" => Some(0),
            "gl_Vertex" => Some(1),
            _ if attribute.location == Some(0) => Some(2),
            name => (attribute.location.is_none()
                && !name.starts_with("gl_")
                && name != "piglit_texcoord")
                .then_some(3),
        };
        let ranked = self
            .program
            .attributes
            .iter()
            .filter(|attribute| rank(attribute).is_some());
        ranked
            .min_by_key(rank)
            .map(|attribute| attribute.name.as_str())
    }

    fn array_vertices(&self, mut vertices: Vertices, data: &VertexData) -> Result<Vertices> {
        let Vertices {
            first,
            count,
            instances,
            ..
        } = vertices;
        let end = u64::from(first) + u64::from(count);
        if end.max(1) * u64::from(instances.max(1)) > MAX_VERTICES {
            return Err(Error::unsupported(format!(
                "a draw of more than {MAX_VERTICES} vertices"
            )));
        }
        if !data.columns.is_empty() && end > data.rows.len() as u64 {
            return Err(Error::invalid(format!(
                "this draw needs {end} rows of vertex data"
            )));
        }
        vertices.attributes = self.gather(first..first + count, |attribute, element, row| {
            data.cell(attribute, element, row)
        });
        Ok(vertices)
    }

    fn gather(
        &self,
        vertices: std::ops::Range<u32>,
        fed: impl Fn(&Attribute, u32, u32) -> Option<Bits>,
    ) -> Vec<Vec<Vec<Bits>>> {
        let elements = |attribute: &Attribute, vertex| {
            let current = self
                .fixed
                .current_attribute(&attribute.name)
                .map(f32::to_bits);
            let count = attribute.array_length.unwrap_or(1) * u32::from(attribute.shape.columns);
            (0..count)
                .map(|element| fed(attribute, element, vertex).unwrap_or(current))
                .collect()
        };
        vertices
            .map(|vertex| {
                self.program
                    .attributes
                    .iter()
                    .map(|each| elements(each, vertex))
                    .collect()
            })
            .collect()
    }
}
