//! Vertex arrays and draws.

use shadersim_glsl::ir::Scalar;
use shadersim_glsl::script::{Column, Draw, PatchParameter, Primitive, Rectangle, VertexData};

use super::{Execution, Linked, Result, float_bytes, rejected, word_bytes};
use crate::client::{Api, Argument, Client, arguments};
use crate::gl;

/// The attributes through which `draw rect` feeds a shader that does without `gl_Vertex`, and their
/// locations.
const POSITION: (&str, u32) = ("piglit_vertex", 0);
const TEXTURE_COORDINATE: (&str, u32) = ("piglit_texcoord", 1);
/// In bytes. Every cell of the vertex data takes four words, however many it uses.
const CELL: u32 = 16;

pub(super) fn bind_piglit_attributes(client: &mut Client, program: u32) {
    for (name, location) in [POSITION, TEXTURE_COORDINATE] {
        client.call("glBindAttribLocation", arguments![program, location, name]);
    }
}

impl Linked<'_> {
    fn bind_vertex_buffer(&mut self, bytes: &[u8]) -> Result<()> {
        let buffer = self.generate("glGenBuffers")?;
        let size = bytes.len() as u32;
        self.client
            .call("glBindBuffer", arguments![gl::ARRAY_BUFFER, buffer]);
        self.client.call(
            "glBufferData",
            arguments![gl::ARRAY_BUFFER, size, Argument::In(bytes), gl::STATIC_DRAW],
        );
        Ok(())
    }

    fn enable_array(&mut self, location: u32) {
        self.client
            .call("glEnableVertexAttribArray", arguments![location]);
        self.gl.enabled_arrays.push(location);
    }

    fn disable_arrays(&mut self) {
        for location in self.gl.enabled_arrays.drain(..) {
            self.client
                .call("glDisableVertexAttribArray", arguments![location]);
        }
        for (array, unit) in self.gl.enabled_client_arrays.drain(..) {
            self.client
                .call("glClientActiveTexture", arguments![gl::TEXTURE0 + unit]);
            self.client.call("glDisableClientState", arguments![array]);
            self.client
                .call("glClientActiveTexture", arguments![gl::TEXTURE0]);
        }
    }

    /// Points `gl_Vertex` or one of its kin at a column of floats.
    fn feed_built_in(&mut self, column: &Column, stride: u32, offset: u32) -> Result<()> {
        let unit = column
            .name
            .strip_prefix("gl_MultiTexCoord")
            .and_then(|unit| unit.parse().ok());
        let (function, array, has_size) = match column.name.as_str() {
            "gl_Vertex" => ("glVertexPointer", gl::VERTEX_ARRAY, true),
            "gl_Color" => ("glColorPointer", gl::COLOR_ARRAY, true),
            "gl_SecondaryColor" => ("glSecondaryColorPointer", gl::SECONDARY_COLOR_ARRAY, true),
            "gl_Normal" => ("glNormalPointer", gl::NORMAL_ARRAY, false),
            "gl_FogCoord" => ("glFogCoordPointer", gl::FOG_COORD_ARRAY, false),
            _ if unit.is_some() => ("glTexCoordPointer", gl::TEXTURE_COORD_ARRAY, true),
            name => return Err(rejected(format!("vertex data for `{name}`"))),
        };
        let unit = unit.unwrap_or(0);
        let words = [column.ty.lanes.into(), gl::FLOAT, stride, offset].map(Argument::from);
        self.client
            .call("glClientActiveTexture", arguments![gl::TEXTURE0 + unit]);
        self.client.call(function, &words[usize::from(!has_size)..]);
        self.client.call("glEnableClientState", arguments![array]);
        self.client
            .call("glClientActiveTexture", arguments![gl::TEXTURE0]);
        self.gl.enabled_client_arrays.push((array, unit));
        Ok(())
    }

    /// Points each active attribute that has a column at it.
    pub(super) fn feed_attributes(&mut self, data: &VertexData) -> Result<()> {
        self.disable_arrays();
        if data.columns.is_empty() {
            return Ok(());
        }
        self.bind_vertex_buffer(&word_bytes(data.rows.concat().as_flattened()))?;
        let stride = CELL * data.columns.len() as u32;
        for (column, offset) in data.columns.iter().zip((0..stride).step_by(CELL as usize)) {
            if column.name.starts_with("gl_") {
                self.feed_built_in(column, stride, offset)?;
                continue;
            }
            let Some(first) = self.location("glGetAttribLocation", &column.name)? else {
                continue;
            };
            let attribute = self
                .program
                .attributes
                .iter()
                .find(|attribute| attribute.name == column.name);
            let columns = attribute.map_or(1, |attribute| u32::from(attribute.shape.columns));
            let location = first + column.element * columns + column.matrix_column;
            let lanes = column.ty.lanes;
            let lanes = u32::from(lanes);
            if column.ty.scalar == Scalar::Float {
                self.client.call(
                    "glVertexAttribPointer",
                    arguments![location, lanes, gl::FLOAT, 0, stride, offset],
                );
            } else {
                let ty = if column.ty.scalar == Scalar::Int {
                    gl::INT
                } else {
                    gl::UNSIGNED_INT
                };
                self.client.call(
                    "glVertexAttribIPointer",
                    arguments![location, lanes, ty, stride, offset],
                );
            }
            self.enable_array(location);
        }
        Ok(())
    }

    pub(super) fn set_patch_parameter(&mut self, parameter: PatchParameter) {
        let (name, levels) = match &parameter {
            PatchParameter::Vertices(count) => {
                return self
                    .client
                    .call("glPatchParameteri", arguments![gl::PATCH_VERTICES, *count]);
            }
            PatchParameter::OuterLevels(levels) => (gl::PATCH_DEFAULT_OUTER_LEVEL, &levels[..]),
            PatchParameter::InnerLevels(levels) => (gl::PATCH_DEFAULT_INNER_LEVEL, &levels[..]),
        };
        self.client.call(
            "glPatchParameterfv",
            arguments![name, Argument::In(&float_bytes(levels))],
        );
    }

    fn draw_arrays(&mut self, primitive: Primitive, first: u32, count: u32, instances: u32) {
        let mode = mode(primitive);
        if instances == 1 {
            self.client
                .call("glDrawArrays", arguments![mode, first, count]);
        } else {
            self.client.call(
                "glDrawArraysInstanced",
                arguments![mode, first, count, instances],
            );
        }
    }

    fn draw_rectangle(
        &mut self,
        rect: Rectangle<f32>,
        texture: Option<Rectangle<f32>>,
        primitive: Primitive,
        instances: u32,
    ) -> Result<()> {
        let corners = |[x, y, width, height]: Rectangle<f32>| {
            [
                (x, y),
                (x + width, y),
                (x, y + height),
                (x + width, y + height),
            ]
            .map(|(x, y)| [x, y, 0.0, 1.0])
        };
        let cells = [corners(rect), corners(texture.unwrap_or_default())];
        self.bind_vertex_buffer(&float_bytes(cells.as_flattened().as_flattened()))?;
        let is_generic = self.gl.api == Api::Es
            || self
                .program
                .attributes
                .iter()
                .any(|attribute| attribute.name == POSITION.0);
        let arrays = [
            (POSITION.1, "glVertexPointer", gl::VERTEX_ARRAY, 0),
            (
                TEXTURE_COORDINATE.1,
                "glTexCoordPointer",
                gl::TEXTURE_COORD_ARRAY,
                4 * CELL,
            ),
        ];
        let arrays = &arrays[..if texture.is_some() { 2 } else { 1 }];
        if is_generic {
            self.disable_arrays();
        }
        for &(location, pointer, array, offset) in arrays {
            if is_generic {
                self.client.call(
                    "glVertexAttribPointer",
                    arguments![location, 4, gl::FLOAT, 0, 0, offset],
                );
                self.enable_array(location);
            } else {
                self.client
                    .call(pointer, arguments![4, gl::FLOAT, 0, offset]);
                self.client.call("glEnableClientState", arguments![array]);
            }
        }
        self.draw_arrays(primitive, 0, 4, instances);
        for &(_, _, array, _) in arrays.iter().filter(|_| !is_generic) {
            self.client.call("glDisableClientState", arguments![array]);
        }
        Ok(())
    }
}

impl Execution<'_, '_> {
    pub(super) fn draw(&mut self, draw: &Draw) -> Result<()> {
        self.upload_uniform_blocks();
        // A rectangle takes the generic arrays for itself.
        if std::mem::replace(
            &mut self.drew_rectangle,
            !matches!(draw, Draw::Arrays { .. }),
        ) {
            self.linked.feed_attributes(self.vertex_data)?;
        }
        match *draw {
            Draw::Rect { rect, texture } => {
                self.linked
                    .draw_rectangle(rect, texture, Primitive::TriangleStrip, 1)?;
            }
            Draw::OtherRect {
                rect,
                is_ortho,
                is_patch,
                instances,
            } => {
                let rect = if is_ortho {
                    self.state.in_clip_space(rect)
                } else {
                    rect
                };
                if is_patch {
                    self.linked.set_patch_parameter(PatchParameter::Vertices(4));
                    self.linked
                        .draw_rectangle(rect, None, Primitive::Patches, instances)?;
                    self.linked
                        .set_patch_parameter(PatchParameter::Vertices(self.state.patches.vertices));
                } else {
                    self.linked
                        .draw_rectangle(rect, None, Primitive::TriangleStrip, instances)?;
                }
            }
            Draw::Arrays {
                primitive,
                first,
                count,
                instances,
            } => self.linked.draw_arrays(primitive, first, count, instances),
        }
        if self
            .state
            .program
            .shaders()
            .any(|shader| shader.writes_memory())
        {
            self.call("glMemoryBarrier", arguments![gl::ALL_BARRIER_BITS]);
        }
        Ok(())
    }
}

fn mode(primitive: Primitive) -> u32 {
    match primitive {
        Primitive::Points => gl::POINTS,
        Primitive::Lines => gl::LINES,
        Primitive::Triangles => gl::TRIANGLES,
        Primitive::TriangleStrip => gl::TRIANGLE_STRIP,
        Primitive::TriangleFan => gl::TRIANGLE_FAN,
        Primitive::Quads => gl::QUADS,
        Primitive::LineStrip => gl::LINE_STRIP,
        Primitive::LineLoop => gl::LINE_LOOP,
        Primitive::LinesAdjacency => gl::LINES_ADJACENCY,
        Primitive::LineStripAdjacency => gl::LINE_STRIP_ADJACENCY,
        Primitive::TrianglesAdjacency => gl::TRIANGLES_ADJACENCY,
        Primitive::TriangleStripAdjacency => gl::TRIANGLE_STRIP_ADJACENCY,
        Primitive::Patches => gl::PATCHES,
    }
}
