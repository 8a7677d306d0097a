//! The window and other framebuffers.

use shadersim_glsl::program::Target;
use shadersim_glsl::script::{Framebuffer, Size};

use super::texture::target;
use super::{Check, Execution, Linked, Result, word_bytes};
use crate::client::{Argument, arguments};
use crate::gl;

/// GL's names for what stands for a window.
#[derive(Clone, Copy)]
pub(super) struct Window {
    framebuffer: u32,
    depth: u32,
}

impl Linked<'_> {
    /// Binds a framebuffer of RGBA8 and 24-bit depth, as piglit's `-fbo` makes.
    pub(super) fn bind_window(&mut self, size: Size) -> Result<Window> {
        self.client
            .call("glViewport", arguments![0, 0, size.width, size.height]);
        if let Some(&window) = self.gl.windows.get(&size) {
            self.bind(window.framebuffer);
            return Ok(window);
        }
        let framebuffer = self.bind_new_framebuffer()?;
        self.attach_new_buffer(gl::COLOR_ATTACHMENT0, gl::RGBA8, size)?;
        let depth = self.attach_new_buffer(gl::DEPTH_ATTACHMENT, gl::DEPTH_COMPONENT24, size)?;
        self.check_framebuffer();
        Ok(*self
            .gl
            .windows
            .entry(size)
            .or_insert(Window { framebuffer, depth }))
    }

    fn attach_new_buffer(&mut self, attachment: u32, format: u32, size: Size) -> Result<u32> {
        let buffer = self.generate("glGenRenderbuffers")?;
        self.client
            .call("glBindRenderbuffer", arguments![gl::RENDERBUFFER, buffer]);
        self.client.call(
            "glRenderbufferStorage",
            arguments![gl::RENDERBUFFER, format, size.width, size.height],
        );
        self.attach_buffer(attachment, buffer);
        Ok(buffer)
    }

    fn attach_buffer(&mut self, attachment: u32, buffer: u32) {
        self.client.call(
            "glFramebufferRenderbuffer",
            arguments![gl::FRAMEBUFFER, attachment, gl::RENDERBUFFER, buffer],
        );
    }

    pub(super) fn bind_new_framebuffer(&mut self) -> Result<u32> {
        let framebuffer = self.generate("glGenFramebuffers")?;
        self.bind(framebuffer);
        Ok(framebuffer)
    }

    fn bind(&mut self, framebuffer: u32) {
        self.client.call(
            "glBindFramebuffer",
            arguments![gl::FRAMEBUFFER, framebuffer],
        );
        self.gl.framebuffer = framebuffer;
    }

    /// Binds the framebuffer anew. If a clear is the first use of one, Mesa 26.1 goes on flipping
    /// an upper-left `gl_FragCoord` by the height of the one before. That is no fault of a
    /// compiler's.
    pub(super) fn announce_framebuffer(&mut self) {
        let framebuffer = self.gl.framebuffer;
        self.bind(0);
        self.bind(framebuffer);
    }

    fn check_framebuffer(&mut self) {
        let ticket = self
            .client
            .ask_later("glCheckFramebufferStatus", arguments![gl::FRAMEBUFFER]);
        self.checks.push((ticket, Check::FramebufferStatus));
    }
}

impl Execution<'_, '_> {
    /// Binds the framebuffer that the state describes.
    pub(super) fn bind_framebuffer(&mut self) -> Result<()> {
        let Framebuffer::Textures {
            textures,
            level,
            layer,
        } = self.state.framebuffer.clone()
        else {
            self.linked.bind(self.window.framebuffer);
            return Ok(());
        };
        self.linked.bind_new_framebuffer()?;
        let attachments: Vec<_> = (gl::COLOR_ATTACHMENT0..).take(textures.len()).collect();
        for (&texture, &attachment) in textures.iter().zip(&attachments) {
            self.attach(attachment, texture, level, layer);
        }
        if self.state.has_depth_buffer() {
            self.linked
                .attach_buffer(gl::DEPTH_ATTACHMENT, self.window.depth);
        }
        if let count @ 2.. = attachments.len() as u32 {
            self.call(
                "glDrawBuffers",
                arguments![count, Argument::In(&word_bytes(&attachments))],
            );
        }
        self.linked.check_framebuffer();
        Ok(())
    }

    pub(super) fn attach(&mut self, attachment: u32, texture: usize, level: u32, layer: u32) {
        let name = self.textures[texture];
        let shape = self.state.textures[texture].spec.target;
        let (function, arguments) = match shape {
            Target::D1 => ("glFramebufferTexture1D", [gl::TEXTURE_1D, name, level]),
            Target::D2 | Target::Rectangle => {
                ("glFramebufferTexture2D", [target(shape), name, level])
            }
            Target::Cube => (
                "glFramebufferTexture2D",
                [gl::TEXTURE_CUBE_MAP_POSITIVE_X + layer, name, level],
            ),
            Target::D3 | Target::D1Array | Target::D2Array => {
                ("glFramebufferTextureLayer", [name, level, layer])
            }
        };
        self.call(
            function,
            arguments![
                gl::FRAMEBUFFER,
                attachment,
                arguments[0],
                arguments[1],
                arguments[2]
            ],
        );
    }
}
