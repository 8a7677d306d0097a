//! Uniforms and uniform blocks.

use shadersim_glsl::ir::Scalar;
use shadersim_glsl::program::{BlockKind, Shape};

use super::{Execution, Linked, Result, word_bytes};
use crate::client::{Argument, arguments};
use crate::gl;

impl Linked<'_> {
    /// Gives each active uniform block a buffer and a binding point of its own.
    pub(super) fn make_uniform_buffers(&mut self) -> Result<()> {
        for block in &self.program.blocks {
            let index = match block.kind {
                BlockKind::Uniform => self
                    .client
                    .ask(
                        "glGetUniformBlockIndex",
                        arguments![self.gl.name, block.name.as_str()],
                    )?
                    .result(),
                _ => gl::INVALID_INDEX,
            };
            let buffer = (index != gl::INVALID_INDEX)
                .then(|| self.generate("glGenBuffers"))
                .transpose()?;
            if let Some(buffer) = buffer {
                self.client.call(
                    "glUniformBlockBinding",
                    arguments![self.gl.name, index, index],
                );
                self.client.call(
                    "glBindBufferBase",
                    arguments![gl::UNIFORM_BUFFER, index, buffer],
                );
            }
            self.gl.uniform_buffers.push(buffer);
        }
        Ok(())
    }

    /// Whether this names a member of an active uniform block, or an element of one.
    pub(super) fn is_in_active_block(&self, name: &str) -> bool {
        let array = name
            .strip_suffix(']')
            .and_then(|name| name.rsplit_once('['))
            .map_or(name, |(array, _)| array);
        let active = self
            .program
            .blocks
            .iter()
            .zip(&self.gl.uniform_buffers)
            .filter(|(_, buffer)| buffer.is_some());
        active
            .flat_map(|(block, _)| &block.members)
            .any(|member| member.name == name || member.name == array)
    }

    /// Members of blocks are left to [`Execution::upload_uniform_blocks`].
    pub(super) fn set_uniform(&mut self, name: &str, shape: Shape, data: &[u32]) -> Result<()> {
        if self.is_in_active_block(name) {
            return Ok(());
        }
        let Some(location) = self.location("glGetUniformLocation", name)? else {
            return Ok(());
        };
        let bytes = word_bytes(data);
        let data = Argument::In(&bytes);
        let rows = shape.column.lanes;
        match (shape.columns, shape.column.scalar) {
            (1, Scalar::Float) => self
                .client
                .call(&format!("glUniform{rows}fv"), arguments![location, 1, data]),
            (1, Scalar::Uint) => self.client.call(
                &format!("glUniform{rows}uiv"),
                arguments![location, 1, data],
            ),
            (1, _) => self
                .client
                .call(&format!("glUniform{rows}iv"), arguments![location, 1, data]),
            (columns, _) => {
                let size = if columns == rows {
                    rows.to_string()
                } else {
                    format!("{columns}x{rows}")
                };
                self.client.call(
                    &format!("glUniformMatrix{size}fv"),
                    arguments![location, 1, 0, data],
                );
            }
        }
        Ok(())
    }
}

impl Execution<'_, '_> {
    pub(super) fn upload_uniform_blocks(&mut self) {
        let Linked { client, gl, .. } = self.linked;
        for (buffer, words) in gl.uniform_buffers.iter().zip(&self.state.uniform_blocks) {
            let Some(buffer) = *buffer else { continue };
            // GL rounds the size of a block up to a whole vector.
            let mut bytes = word_bytes(words);
            bytes.resize(bytes.len().next_multiple_of(16), 0);
            let size = bytes.len() as u32;
            let data = Argument::In(&bytes);
            client.call("glBindBuffer", arguments![gl::UNIFORM_BUFFER, buffer]);
            client.call(
                "glBufferData",
                arguments![gl::UNIFORM_BUFFER, size, data, gl::STATIC_DRAW],
            );
        }
    }
}
