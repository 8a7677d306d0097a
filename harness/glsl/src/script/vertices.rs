//! `[vertex data]`, and the vertices that a draw sends.

use super::{Draw, Primitive, Rectangle, State};
use crate::error::{Error, Result};
use crate::ir::{Bits, Scalar, Type};
use crate::program::{Attribute, Program};

/// The most vertices in one draw, counting every instance.
pub(crate) const MAX_VERTICES: u64 = 1 << 20;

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
    /// How many make a patch, if they form patches.
    pub patch_size: u32,
    /// By vertex, then by entry of [`crate::Program::attributes`], then by element of that
    /// attribute's variable.
    pub attributes: Vec<Vec<Vec<Bits>>>,
}

impl Vertices {
    /// Refuses a draw that is too large, or that GL would refuse.
    fn check(&self, program: &Program) -> Result<()> {
        let end = u64::from(self.first) + u64::from(self.count);
        if end.max(1) * u64::from(self.instances.max(1)) > MAX_VERTICES {
            return Err(Error::unsupported(format!(
                "a draw of more than {MAX_VERTICES} vertices"
            )));
        }
        let primitive = self.primitive;
        let given = match (&program.evaluation, primitive.topology()) {
            (Some(evaluation), None) => Some(evaluation.makes()),
            (None, Some(topology)) => Some(topology).filter(|_| primitive != Primitive::Quads),
            (Some(_), Some(_)) => {
                return Err(Error::invalid(format!(
                    "a program that tessellates needs patches, not {primitive}"
                )));
            }
            (None, None) => {
                return Err(Error::invalid(
                    "patches need a tessellation evaluation shader",
                ));
            }
        };
        match &program.geometry {
            Some(geometry) if given != Some(geometry.takes) => Err(Error::invalid(format!(
                "the geometry shader does not take what this draw of {primitive} gives it"
            ))),
            _ => Ok(()),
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
        let mut vertices = Vertices {
            primitive: Primitive::TriangleStrip,
            first: 0,
            count: 4,
            instances: 1,
            patch_size: 4,
            attributes: Vec::new(),
        };
        match *draw {
            Draw::Arrays {
                primitive,
                first,
                count,
                instances,
            } => {
                vertices = Vertices {
                    primitive,
                    first,
                    count,
                    instances,
                    patch_size: self.patches.vertices,
                    ..vertices
                };
                vertices.check(self.program)?;
                vertices.attributes = self.array_attributes(first..first + count, data)?;
            }
            Draw::Rect { rect, texture } => {
                vertices.check(self.program)?;
                vertices.attributes = self.rectangle_attributes(rect, texture, data);
            }
            Draw::OtherRect {
                rect,
                is_ortho,
                is_patch,
                instances,
            } => {
                vertices.instances = instances;
                if is_patch {
                    vertices.primitive = Primitive::Patches;
                }
                vertices.check(self.program)?;
                let rect = if is_ortho {
                    self.in_clip_space(rect)
                } else {
                    rect
                };
                vertices.attributes = self.rectangle_attributes(rect, None, data);
            }
        }
        Ok(vertices)
    }

    fn rectangle_attributes(
        &self,
        rect: Rectangle<f32>,
        texture: Option<Rectangle<f32>>,
        data: &VertexData,
    ) -> Vec<Vec<Vec<Bits>>> {
        let position = self.position_attribute();
        // A rectangle that goes through `gl_Vertex` leaves the arrays of the vertex data enabled.
        let keeps_arrays = position != Some("piglit_vertex") && !self.program.version.es;
        self.gather(0..4, |attribute, element, vertex| {
            data.cell(attribute, element, vertex)
                .filter(|_| keeps_arrays)
                .or(match attribute.name.as_str() {
                    name if Some(name) == position && element == 0 => Some(corner(rect, vertex)),
                    "piglit_texcoord" | "gl_MultiTexCoord0" => {
                        texture.map(|texture| corner(texture, vertex))
                    }
                    _ => None,
                })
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

    fn array_attributes(
        &self,
        rows: std::ops::Range<u32>,
        data: &VertexData,
    ) -> Result<Vec<Vec<Vec<Bits>>>> {
        let end = rows.end as usize;
        if !data.columns.is_empty() && end > data.rows.len() {
            return Err(Error::invalid(format!(
                "this draw needs {end} rows of vertex data"
            )));
        }
        Ok(self.gather(rows, |attribute, element, row| {
            data.cell(attribute, element, row)
        }))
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
