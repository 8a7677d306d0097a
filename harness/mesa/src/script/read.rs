//! Reads what a script left behind, as 32-bit words.
//!
//! Pictures come row by row from the bottom. Colours are the bits of four floats, unless the format
//! holds integers.

use shadersim_glsl::program::BlockKind;
use shadersim_glsl::script::{Format, Framebuffer, Size};

use super::texture::transfer;
use super::{Execution, Result, rejected};
use crate::client::{Argument, arguments};
use crate::gl;

/// The steps of the window's 24-bit depth.
const DEPTH_STEPS: f64 = 0xff_ffff as f64;

impl Execution<'_, '_> {
    /// One colour attachment of the current framebuffer.
    pub fn colours(&mut self, attachment: u32) -> Result<Vec<u32>> {
        let size = self.state.framebuffer_size();
        match self.state.framebuffer {
            Framebuffer::Window if attachment == 0 => self.pixels(size, Format::Rgba8),
            Framebuffer::Textures {
                ref textures,
                level,
                layer,
            } if (attachment as usize) < textures.len() => {
                self.slice(textures[attachment as usize], level, layer, size)
            }
            _ => Err(rejected(format!(
                "attachment {attachment}, which the framebuffer lacks"
            ))),
        }
    }

    /// Level 0 of the 2D texture on a unit.
    pub fn texels(&mut self, unit: u32) -> Result<Vec<u32>> {
        let texture = self.state.texture_on(unit)?;
        let [width, height, _] = self.state.textures[texture].spec.size;
        self.slice(texture, 0, 0, Size { width, height })
    }

    /// The window's depths, as floats.
    pub fn depths(&mut self) -> Result<Vec<u32>> {
        // GL ES cannot read a fixed-point depth as a float.
        let depths = words(&self.read_pixels(
            self.state.window,
            gl::DEPTH_COMPONENT,
            gl::UNSIGNED_INT,
            4,
        )?);
        Ok(depths
            .into_iter()
            .map(|depth| ((f64::from(depth >> 8) / DEPTH_STEPS) as f32).to_bits())
            .collect())
    }

    /// The whole buffer on a binding point.
    pub fn buffer(&mut self, kind: BlockKind, binding: u32) -> Result<Vec<u32>> {
        let (target, size) = self.bind_buffer(kind, binding)?;
        // GL ES has no `glGetBufferSubData`, so the client copies from a mapping.
        self.call(
            "glMapBufferRange",
            arguments![target, 0, size, gl::MAP_READ_BIT],
        );
        let copy = self.linked.client.ask_later(
            "copy_from_last_result",
            arguments![Argument::Out(size as usize), size],
        );
        self.linked.await_checks()?;
        let copy = self.linked.client.reply(copy)?;
        if copy.word == 0 {
            return Err(rejected("a buffer that this driver cannot map".to_owned()));
        }
        self.call("glUnmapBuffer", arguments![target]);
        Ok(words(&copy.output))
    }

    fn slice(&mut self, texture: usize, level: u32, layer: u32, size: Size) -> Result<Vec<u32>> {
        self.linked.bind_new_framebuffer()?;
        self.attach(gl::COLOR_ATTACHMENT0, texture, level, layer);
        let pixels = self.pixels(size, self.state.textures[texture].spec.format)?;
        self.bind_framebuffer()?;
        Ok(pixels)
    }

    fn pixels(&mut self, size: Size, format: Format) -> Result<Vec<u32>> {
        if format == Format::Rgba8 {
            let bytes = self.read_pixels(size, gl::RGBA, gl::UNSIGNED_BYTE, 4)?;
            return Ok(bytes
                .into_iter()
                .map(|byte| (f32::from(byte) / 255.0).to_bits())
                .collect());
        }
        let (layout, ty) = transfer(format.scalar(), 4);
        Ok(words(&self.read_pixels(size, layout, ty, 16)?))
    }

    fn read_pixels(
        &mut self,
        size: Size,
        layout: u32,
        ty: u32,
        pixel_bytes: usize,
    ) -> Result<Vec<u8>> {
        let room = Argument::Out(size.width as usize * size.height as usize * pixel_bytes);
        let pixels = self.linked.client.ask_later(
            "glReadPixels",
            arguments![0, 0, size.width, size.height, layout, ty, room],
        );
        self.linked.check("reading the framebuffer")?;
        Ok(self.linked.client.reply(pixels)?.output)
    }
}

pub(super) fn words(bytes: &[u8]) -> Vec<u32> {
    bytes
        .as_chunks()
        .0
        .iter()
        .copied()
        .map(u32::from_le_bytes)
        .collect()
}
