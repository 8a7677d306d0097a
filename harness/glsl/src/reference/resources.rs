//! The buffers, textures and framebuffers that a script has made, and those that a program has
//! bound.

use std::collections::BTreeMap;
use std::ops::Range;

use super::memory::{Area, Memory, Word};
use super::model::Model;
use super::number::Lane;
use super::picture::Picture;
use crate::error::Result;
use crate::ir::Bits;
use crate::program::{BlockKind, Program, Target};
use crate::script::{Format, Framebuffer, Size, State, Texture, TextureSpec};

/// What is behind a block.
#[derive(Clone, Copy)]
pub(super) enum BlockData<'a> {
    Uniform(&'a [u32]),
    Storage(Area),
}

/// What a draw or dispatch reads, by entry of the program's tables.
pub(super) struct Bindings<'a> {
    pub program: &'a Program,
    pub uniforms: Vec<Bits>,
    /// The slots whose values a driver computes.
    pub computed: Vec<Range<u32>>,
    pub blocks: Vec<Option<BlockData<'a>>>,
    pub samplers: Vec<Option<(&'a Texture, &'a Picture)>>,
    pub images: Vec<Option<&'a Picture>>,
    /// Whether quads are the same if rows count from the top, as they may in a window.
    pub has_aligned_quads: bool,
}

/// One level and layer of a picture that is drawn to.
#[derive(Clone, Copy)]
pub(super) struct Attachment<'a> {
    pub picture: &'a Picture,
    level: u32,
    layer: u32,
}

impl Attachment<'_> {
    /// The first of a pixel's four words.
    pub fn word(self, x: u32, y: u32) -> Option<Word> {
        self.picture
            .locate(self.level, [x, y, self.layer].map(u32::cast_signed))
    }

    pub fn pixel(self, x: u32, y: u32, memory: &Memory) -> [Lane; 4] {
        let words = self
            .word(x, y)
            .map(|word| &memory.area(word.area)[word.index..]);
        words
            .map(|words| std::array::from_fn(|channel| words[channel]))
            .unwrap_or_default()
    }

    pub fn set_pixel(self, x: u32, y: u32, colour: &[Lane; 4], memory: &mut Memory) {
        if let Some(word) = self.word(x, y) {
            memory.area_mut(word.area)[word.index..][..4].copy_from_slice(colour);
        }
    }
}

pub(super) struct Resources {
    /// By entry of [`State::textures`].
    pub pictures: Vec<Picture>,
    pub buffers: BTreeMap<(BlockKind, u32), Area>,
    window: Picture,
    /// One word for each pixel of the window.
    pub depths: Area,
}

impl Resources {
    pub fn new(Size { width, height }: Size, model: &Model, memory: &mut Memory) -> Result<Self> {
        let spec = TextureSpec::storage(Target::D2, Format::Rgba8, [width, height, 1], 1);
        let window = Picture::new(&spec, false, model, memory)?;
        let depths = memory.allocate(width as usize * height as usize, Lane::Undefined)?;
        Ok(Self {
            pictures: Vec::new(),
            buffers: BTreeMap::new(),
            window,
            depths,
        })
    }

    pub fn attachments(&self, state: &State) -> Vec<Attachment<'_>> {
        match state.framebuffer {
            Framebuffer::Window => vec![Attachment {
                picture: &self.window,
                level: 0,
                layer: 0,
            }],
            Framebuffer::Textures {
                ref textures,
                level,
                layer,
            } => textures
                .iter()
                .map(|&texture| Attachment {
                    picture: &self.pictures[texture],
                    level,
                    layer,
                })
                .collect(),
        }
    }

    pub fn bindings<'a>(&'a self, state: &'a State, model: &Model) -> Bindings<'a> {
        let program = state.program;
        let blocks = program
            .blocks
            .iter()
            .zip(&state.uniform_blocks)
            .map(|(block, words)| match block.kind {
                BlockKind::Uniform => Some(BlockData::Uniform(words)),
                kind => self
                    .buffers
                    .get(&(kind, block.binding))
                    .map(|&area| BlockData::Storage(area)),
            });
        let sampled = |sampler| {
            state
                .sampler_texture(sampler)
                .map(|at| (&state.textures[at], &self.pictures[at]))
        };
        let is_flipped_oddly =
            state.framebuffer == Framebuffer::Window && state.window.height % 2 == 1;
        Bindings {
            program,
            uniforms: state.uniform_slots(),
            computed: if model.is_nominal {
                Vec::new()
            } else {
                state.computed_slots()
            },
            blocks: blocks.collect(),
            samplers: (0..program.samplers.len()).map(sampled).collect(),
            images: (0..program.images.len())
                .map(|at| Some(&self.pictures[state.image_texture(at)?]))
                .collect(),
            has_aligned_quads: model.is_nominal || !is_flipped_oddly,
        }
    }
}

impl Bindings<'_> {
    /// The buffers and images that a shader could write.
    pub fn writable(&self) -> impl Iterator<Item = Area> {
        let buffers = self.blocks.iter().filter_map(|block| match block {
            Some(BlockData::Storage(area)) => Some(*area),
            _ => None,
        });
        buffers.chain(self.images.iter().flatten().map(|picture| picture.area))
    }
}
