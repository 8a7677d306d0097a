//! The window, the textures and the buffers of one run of a script.

use std::collections::BTreeMap;

use shadersim::Fault;
use shadersim::machine::format::{Format, Select, Texel};
use shadersim::machine::surface::Surface;
use shadersim::machine::texture::{Level, Sampler, Texture};
use shadersim::machine::{Buffer, Compare, Memory};
use shadersim_glsl::program::BlockKind;
use shadersim_glsl::script::{Capability, Command, Framebuffer, Size, State, TextureSpec};

use super::heap::Heap;
use super::{rejected, sampler};

/// What a script has made. Pictures are read row by row from the bottom, with four words to a
/// pixel.
pub struct Resources<'a> {
    pub(super) state: State<'a>,
    pub(super) heap: Heap<'a>,
    window: Level,
    depth: Level,
    /// The levels of each of the state's textures.
    textures: Vec<Vec<Level>>,
    buffers: BTreeMap<(BlockKind, u32), Buffer>,
}

impl<'a> Resources<'a> {
    pub(super) fn new(state: State<'a>, memory: &'a mut Memory) -> Result<Self, Fault> {
        let mut heap = Heap::new(memory);
        let size = [state.window.width, state.window.height, 1];
        let window = heap.picture(size, Format::RGBA8)?;
        let depth = heap.picture(size, sampler::DEPTH)?;
        Ok(Self {
            state,
            heap,
            window,
            depth,
            textures: Vec::new(),
            buffers: BTreeMap::new(),
        })
    }

    /// Carries out any command but a draw or a dispatch.
    pub(super) fn apply(&mut self, command: &Command) -> Result<(), Fault> {
        self.state.apply(command).map_err(rejected)?;
        match *command {
            Command::Buffer {
                kind,
                binding,
                size,
            } => {
                self.buffers
                    .insert((kind, binding), self.heap.zeros(size.into())?);
            }
            Command::BufferWord {
                kind,
                binding,
                offset,
                bits,
                ..
            } => {
                let buffer = self.bound_buffer(kind, binding)?;
                if u64::from(offset) + 4 > buffer.size {
                    return Err(Fault::unsupported(format!(
                        "`{command}`, which lies outside its buffer"
                    )));
                }
                self.heap
                    .memory
                    .write_u32(buffer.address + u64::from(offset), bits)?;
            }
            Command::Texture { ref spec, .. } => {
                let levels = (0..spec.levels)
                    .map(|level| self.make_level(spec, level))
                    .collect::<Result<_, _>>()?;
                self.textures.push(levels);
            }
            Command::Clear => self.clear()?,
            _ => {}
        }
        Ok(())
    }

    fn make_level(&mut self, spec: &TextureSpec, number: u32) -> Result<Level, Fault> {
        let format = sampler::format(spec.format);
        let es = self.state.program.version.es;
        let level = self.heap.picture(spec.level_size(number), format)?;
        for z in 0..level.layers {
            let width = level.surface.width;
            let pixels = self.heap.pixels(&level.layer(z))?;
            for (pixel, place) in pixels.chunks_exact_mut(format.size()).zip(0..) {
                let Some(texel) = spec.texel(number, [place % width, place / width, z], es) else {
                    return Ok(level);
                };
                format.encode(texel, pixel);
            }
        }
        Ok(level)
    }

    fn clear(&mut self) -> Result<(), Fault> {
        if let Some(colour) = self.state.clear_colour {
            for level in &self.attachments() {
                self.fill(&level.surface, colour.map(f32::to_bits))?;
            }
        }
        match self
            .state
            .clear_depth
            .filter(|_| self.state.has_depth_buffer())
        {
            Some(depth) => self.fill(&self.depth.layer(0), [depth.to_bits(), 0, 0, 0]),
            None => Ok(()),
        }
    }

    fn fill(&mut self, surface: &Surface, texel: Texel) -> Result<(), Fault> {
        let mut bytes = vec![0; surface.format.size()];
        surface.format.encode(texel, &mut bytes);
        for pixel in self.heap.pixels(surface)?.chunks_exact_mut(bytes.len()) {
            pixel.copy_from_slice(&bytes);
        }
        Ok(())
    }

    /// The colour targets of the current framebuffer, of one layer each.
    pub(super) fn attachments(&self) -> Vec<Level> {
        let Framebuffer::Textures {
            ref textures,
            level,
            layer,
        } = self.state.framebuffer
        else {
            return vec![self.window];
        };
        let levels = textures
            .iter()
            .map(|&texture| self.textures[texture][level as usize]);
        levels
            .map(|level| Level {
                surface: level.layer(layer),
                layers: 1,
                ..level
            })
            .collect()
    }

    /// The depth buffer and its test, if a draw is to use them.
    pub(super) fn depth_test(&self) -> Option<(Level, Compare)> {
        let is_on = self.state.has_depth_buffer() && self.state.is_enabled(Capability::DepthTest);
        is_on.then(|| (self.depth, sampler::compare(self.state.depth_function)))
    }

    pub(super) fn bound_buffer(&self, kind: BlockKind, binding: u32) -> Result<Buffer, Fault> {
        let buffer = self.buffers.get(&(kind, binding)).copied();
        buffer.ok_or_else(|| Fault::unsupported(format!("binding {binding}, which has no buffer")))
    }

    /// What one of the program's samplers reads. With no complete texture, that is (0, 0, 0, 1).
    pub(super) fn sampled(&mut self, index: usize) -> Result<(Texture, Sampler), Fault> {
        let program = self.state.program;
        let dimensions = sampler::dimensions(program.samplers[index].ty.target);
        let bound = self
            .state
            .sampler_texture(index)
            .map(|texture| (&self.state.textures[texture], texture));
        let Some((texture, place, (base, last))) =
            bound.and_then(|(it, place)| Some((it, place, it.level_range()?)))
        else {
            let faces = 6;
            let swizzle = [Select::Zero, Select::Zero, Select::Zero, Select::One];
            let levels = vec![self.heap.picture([1, 1, faces], Format::RGBA8)?];
            return Ok((
                Texture {
                    dimensions,
                    levels,
                    swizzle,
                },
                Sampler::default(),
            ));
        };
        // A fetch reaches levels that a filter without mipmaps does not.
        let last = if texture.sampler.minify.uses_mipmaps() {
            last
        } else {
            texture.sampler.max_level.max(base)
        };
        let levels = self.textures[place]
            .iter()
            .take(last as usize + 1)
            .skip(base as usize)
            .copied()
            .collect();
        let sampler =
            sampler::sampler(texture, program.version.es && program.version.number >= 300);
        let swizzle = sampler::swizzle(
            texture,
            program.samplers[index].ty.shadow && program.version.number >= 130,
        );
        Ok((
            Texture {
                dimensions,
                levels,
                swizzle,
            },
            sampler,
        ))
    }

    /// What is bound to one of the program's images. With nothing, it has no levels.
    pub(super) fn image(&self, index: usize) -> Texture {
        let levels = self
            .state
            .image_texture(index)
            .map(|texture| self.textures[texture][0])
            .into_iter()
            .collect();
        let dimensions = sampler::dimensions(self.state.program.images[index].ty.target);
        Texture {
            dimensions,
            levels,
            swizzle: Select::IDENTITY,
        }
    }

    /// One colour attachment of the current framebuffer.
    pub fn colours(&self, attachment: u32) -> Result<Vec<u32>, Fault> {
        let absent = || {
            Fault::unsupported(format!(
                "attachment {attachment}, which the framebuffer lacks"
            ))
        };
        let surface = self
            .attachments()
            .get(attachment as usize)
            .ok_or_else(absent)?
            .surface;
        let Size { width, height } = self.state.framebuffer_size();
        self.read(&Surface {
            width,
            height,
            ..surface
        })
    }

    /// Level 0 of the 2D texture on a unit.
    pub fn texels(&self, unit: u32) -> Result<Vec<u32>, Fault> {
        self.read(&self.textures[self.state.texture_on(unit).map_err(rejected)?][0].surface)
    }

    /// The window's depths, as one float to a pixel.
    pub fn depths(&self) -> Result<Vec<u32>, Fault> {
        Ok(self
            .read(&self.depth.surface)?
            .into_iter()
            .step_by(4)
            .collect())
    }

    /// The whole buffer on a binding point.
    pub fn buffer(&self, kind: BlockKind, binding: u32) -> Result<Vec<u32>, Fault> {
        let buffer = self.bound_buffer(kind, binding)?;
        self.heap
            .memory
            .read_words(buffer.address, buffer.size as usize / 4)
    }

    fn read(&self, surface: &Surface) -> Result<Vec<u32>, Fault> {
        let format = surface.format;
        let mut words = Vec::new();
        for y in 0..surface.height {
            let row = self.heap.memory.read(
                surface.address_of(0, y),
                surface.width as usize * format.size(),
            )?;
            words.extend(
                row.chunks_exact(format.size())
                    .flat_map(|pixel| format.decode(pixel)),
            );
        }
        Ok(words)
    }
}
