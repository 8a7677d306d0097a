//! The GL state that a script's commands set, for those who run a script with no GL.
//!
//! It holds everything that a shader cannot write. Texels, pixels and storage buffers are the
//! runner's.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use super::fixed_function::{FixedFunction, UNITS};
use super::texture::MAX_TEXELS;
use super::{Capability, Colour, Command, CompareFunction, PatchParameter, Patches, Texture};
use crate::error::{Error, Result};
use crate::front::MAX_PATCH_VERTICES;
use crate::ir::{Bits, Scalar, Type};
use crate::program::{BlockKind, Program, Shape, Uniform};
use crate::script::Size;

/// The largest buffer, in bytes.
const MAX_BUFFER_SIZE: u32 = 1 << 24;

/// Where draws go and probes read.
#[derive(Clone, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Framebuffer {
    /// RGBA8, with a depth buffer.
    Window,
    /// One attachment per entry, which indexes [`State::textures`]. There is no depth buffer of
    /// their own.
    Textures {
        textures: Vec<usize>,
        level: u32,
        layer: u32,
    },
}

/// The state after some commands.
#[derive(Clone, Debug)]
pub struct State<'a> {
    /// The program in use.
    pub program: &'a Program,
    /// The size of the window and of the viewport.
    pub window: Size,
    /// The words of each uniform block, by entry of [`Program::blocks`]. Other kinds have none.
    /// `shader_runner` leaves undefined the words that no command sets; here they are zero.
    pub uniform_blocks: Vec<Vec<u32>>,
    /// Every texture made so far: each `Command::Texture` appends one.
    pub textures: Vec<Texture>,
    /// Where draws go.
    pub framebuffer: Framebuffer,
    /// Set if `clear` clears colours.
    pub clear_colour: Option<Colour>,
    /// Set if `clear` clears the depth.
    pub clear_depth: Option<f32>,
    /// The depth test, if `Capability::DepthTest` is on.
    pub depth_function: CompareFunction,
    /// `shade model flat`
    pub flat_shading: bool,
    /// What `patch parameter` has set.
    pub patches: Patches,
    /// Of colour probes.
    pub tolerance: [f32; 4],
    pub(super) fixed: FixedFunction,
    enabled: BTreeSet<Capability>,
    slots: Vec<Bits>,
    block_array_index: u32,
    sampler_units: Vec<u32>,
    image_units: Vec<u32>,
    active_unit: u32,
    bound_textures: BTreeMap<u32, usize>,
    bound_images: BTreeMap<u32, usize>,
}

/// Splits `name[3]` into `name` and 3. With no final subscript, the element is 0.
fn split_subscript(name: &str) -> (&str, u32) {
    let split = name
        .strip_suffix(']')
        .and_then(|name| name.rsplit_once('['));
    split
        .and_then(|(array, element)| Some((array, element.parse().ok()?)))
        .unwrap_or((name, 0))
}

/// Gives, for the name and the length of a uniform or member, which of its elements a command's
/// `name` means.
fn element_named(name: &str) -> impl Fn(&str, Option<u32>) -> Option<u32> {
    let (array, element) = split_subscript(name);
    move |declared, array_length| {
        if name == declared {
            Some(0)
        } else {
            (element < array_length? && array == declared).then_some(element)
        }
    }
}

/// The command's data as the shader sees it. Any type sets a boolean.
fn converted(name: &str, given: Shape, data: &[u32], declared: Shape) -> Result<Vec<u32>> {
    let is_boolean =
        declared.column.scalar == Scalar::Bool && given.column.lanes == declared.column.lanes;
    if data.len() != declared.components() || (given != declared && !is_boolean) {
        return Err(Error::invalid(format!(
            "the uniform `{name}` is a {declared}, not a {given}"
        )));
    }
    let truth = |&bits: &u32| {
        if given.column.scalar == Scalar::Float {
            f32::from_bits(bits) != 0.0
        } else {
            bits != 0
        }
    };
    Ok(if is_boolean {
        data.iter().map(truth).map(u32::from).collect()
    } else {
        data.to_vec()
    })
}

fn unit_index(index: u32) -> Result<usize> {
    let valid = (index as usize) < UNITS;
    valid
        .then_some(index as usize)
        .ok_or_else(|| Error::invalid(format!("the index {index} is not below {UNITS}")))
}

impl<'a> State<'a> {
    /// The state before the first command.
    pub fn new(program: &'a Program, window: Size) -> Result<Self> {
        if !(1..=MAX_TEXELS).contains(&(u64::from(window.width) * u64::from(window.height))) {
            return Err(Error::unsupported(format!(
                "a window of no pixels, or of more than {MAX_TEXELS}"
            )));
        }
        let words = |kind, size| {
            vec![
                0;
                if kind == BlockKind::Uniform {
                    size as usize / 4
                } else {
                    0
                }
            ]
        };
        Ok(Self {
            program,
            window,
            uniform_blocks: program
                .blocks
                .iter()
                .map(|block| words(block.kind, block.size))
                .collect(),
            textures: Vec::new(),
            framebuffer: Framebuffer::Window,
            clear_colour: None,
            clear_depth: None,
            depth_function: CompareFunction::Less,
            flat_shading: false,
            patches: Patches::default(),
            tolerance: [0.01; 4],
            fixed: FixedFunction::default(),
            enabled: BTreeSet::new(),
            slots: program.uniform_slots.clone(),
            block_array_index: 0,
            sampler_units: program
                .samplers
                .iter()
                .map(|sampler| sampler.unit)
                .collect(),
            image_units: program.images.iter().map(|image| image.unit).collect(),
            active_unit: 0,
            bound_textures: BTreeMap::new(),
            bound_images: BTreeMap::new(),
        })
    }

    /// Checks a command and follows it. Give it every command, before acting on those that touch
    /// memory.
    pub fn apply(&mut self, command: &Command) -> Result<()> {
        match *command {
            Command::Uniform {
                ref name,
                shape,
                ref data,
            } => self.set_uniform(name, shape, data)?,
            Command::BlockArrayIndex(index) => self.block_array_index = index,
            Command::Buffer { size, .. } if size > MAX_BUFFER_SIZE => {
                return Err(Error::unsupported(format!(
                    "a buffer of more than {MAX_BUFFER_SIZE} bytes"
                )));
            }
            Command::Texture { unit, ref spec } => {
                spec.validate()?;
                self.active_unit = unit;
                self.bound_textures.insert(unit, self.textures.len());
                self.textures
                    .push(Texture::new(spec.clone(), self.program.version.es));
            }
            Command::TextureParameter { target, parameter } => {
                let active = self
                    .bound_textures
                    .get(&self.active_unit)
                    .map(|&index| &mut self.textures[index]);
                if let Some(texture) = active.filter(|texture| texture.spec.target == target) {
                    texture.set(parameter);
                }
            }
            Command::Image { unit, format } => {
                let texture = self.texture_on(unit)?;
                if self.textures[texture].spec.format != format {
                    return Err(Error::unsupported(
                        "an image in another format than its texture's",
                    ));
                }
                self.bound_images.insert(unit, texture);
            }
            Command::FramebufferTextures(ref units) => self.attach(units, 0, 0)?,
            Command::FramebufferSlice {
                unit, level, layer, ..
            } => self.attach(&[unit], level, layer)?,
            Command::FramebufferWindow => self.framebuffer = Framebuffer::Window,
            Command::ClearColour(colour) => self.clear_colour = Some(colour),
            Command::ClearDepth(depth) => self.clear_depth = Some(depth),
            Command::Enable(capability, true) => {
                self.enabled.insert(capability);
            }
            Command::Enable(capability, false) => {
                self.enabled.remove(&capability);
            }
            Command::DepthFunction(function) => self.depth_function = function,
            Command::FlatShading(flat) => self.flat_shading = flat,
            Command::ClipPlane { index, plane } => {
                self.fixed.check_eye_space()?;
                self.fixed.clip_planes[unit_index(index)?] = plane;
            }
            Command::State {
                ref name,
                ref values,
            } => self.fixed.set(name, values)?,
            Command::Ortho(bounds) => {
                let Size { width, height } = self.framebuffer_size();
                self.fixed
                    .set_ortho(bounds.unwrap_or([0.0, width as f32, 0.0, height as f32]));
            }
            Command::Frustum(bounds) => self.fixed.set_frustum(bounds),
            Command::CurrentColour(colour) => self.fixed.colour = colour,
            Command::CurrentTexCoord { unit, value } => {
                self.fixed.texture_coordinates[unit_index(unit)?] = value;
            }
            Command::Light {
                index,
                parameter,
                value,
            } => {
                self.fixed.check_eye_space()?;
                self.fixed.lights[unit_index(index)?][parameter as usize] = value;
            }
            Command::Patch(PatchParameter::Vertices(count)) => {
                if !(1..=MAX_PATCH_VERTICES).contains(&count) {
                    return Err(Error::invalid(format!(
                        "a patch has from 1 to {MAX_PATCH_VERTICES} vertices"
                    )));
                }
                self.patches.vertices = count;
            }
            Command::Patch(PatchParameter::OuterLevels(levels)) => {
                self.patches.outer_levels = levels;
            }
            Command::Patch(PatchParameter::InnerLevels(levels)) => {
                self.patches.inner_levels = levels;
            }
            Command::Tolerance(tolerance) => self.tolerance = tolerance,
            _ => {}
        }
        Ok(())
    }

    /// Whether a capability is on.
    pub fn is_enabled(&self, capability: Capability) -> bool {
        self.enabled.contains(&capability)
    }

    /// Whether draws and clears reach the window's depth buffer.
    pub fn has_depth_buffer(&self) -> bool {
        self.framebuffer == Framebuffer::Window
            || self.is_enabled(Capability::WindowDepth) && self.framebuffer_size() == self.window
    }

    /// The value of every slot of [`Program::uniform_slots`], the built-in uniforms included.
    pub fn uniform_slots(&self) -> Vec<Bits> {
        let mut slots = self.slots.clone();
        for uniform in self
            .program
            .uniforms
            .iter()
            .filter(|uniform| uniform.name.starts_with("gl_"))
        {
            let count =
                uniform.array_length.unwrap_or(1) as usize * usize::from(uniform.shape.columns);
            for (index, slot) in slots[uniform.slot as usize..][..count]
                .iter_mut()
                .enumerate()
            {
                let value = match uniform.name.as_str() {
                    Uniform::FRAMEBUFFER_HEIGHT => [self.framebuffer_size().height as f32; 4],
                    name => self.fixed.uniform(name, index),
                };
                *slot = value.map(f32::to_bits);
            }
        }
        slots
    }

    /// The slots whose values a driver computes, so that their last bits are its own.
    pub fn computed_slots(&self) -> Vec<Range<u32>> {
        let built_in = self
            .program
            .uniforms
            .iter()
            .filter(|uniform| uniform.name.starts_with("gl_"));
        let computed = built_in.filter(|uniform| self.fixed.is_computed(&uniform.name));
        computed
            .map(|it| it.slot..it.slot + it.array_length.unwrap_or(1) * u32::from(it.shape.columns))
            .collect()
    }

    /// The projection matrix, by column.
    pub fn projection(&self) -> [[f32; 4]; 4] {
        self.fixed.projection
    }

    /// A clip plane, for `gl_ClipVertex` or else `gl_Position`. The fixed function clips before it
    /// projects.
    pub fn clip_plane(&self, index: usize) -> [f32; 4] {
        let is_fixed = self.program.fixed_function == Some(crate::Stage::Vertex);
        if is_fixed {
            self.fixed.projected_clip_plane(index)
        } else {
            self.fixed.clip_planes[index]
        }
    }

    /// The entry of [`Self::textures`] that an entry of [`Program::samplers`] reads, if one of its
    /// target is bound.
    pub fn sampler_texture(&self, sampler: usize) -> Option<usize> {
        let texture = *self.bound_textures.get(self.sampler_units.get(sampler)?)?;
        (self.textures[texture].spec.target == self.program.samplers[sampler].ty.target)
            .then_some(texture)
    }

    /// The entry of [`Self::textures`] behind an entry of [`Program::images`].
    pub fn image_texture(&self, image: usize) -> Option<usize> {
        self.bound_images.get(self.image_units.get(image)?).copied()
    }

    /// The width and height of the framebuffer.
    pub fn framebuffer_size(&self) -> Size {
        let Framebuffer::Textures {
            textures, level, ..
        } = &self.framebuffer
        else {
            return self.window;
        };
        let sizes = textures
            .iter()
            .map(|&texture| self.textures[texture].spec.level_size(*level));
        let mut common = Size::new(u32::MAX, u32::MAX);
        for [width, height, _] in sizes {
            common.width = common.width.min(width);
            common.height = common.height.min(height);
        }
        common
    }

    /// The entry of [`Self::textures`] that is bound to a unit.
    pub fn texture_on(&self, unit: u32) -> Result<usize> {
        self.bound_textures
            .get(&unit)
            .copied()
            .ok_or_else(|| Error::invalid(format!("no texture is on unit {unit}")))
    }

    fn attach(&mut self, units: &[u32], level: u32, layer: u32) -> Result<()> {
        let textures = units
            .iter()
            .map(|&unit| self.texture_on(unit))
            .collect::<Result<Vec<_>>>()?;
        let lacks_slice = |&texture: &usize| {
            let spec = &self.textures[texture].spec;
            level >= spec.levels || layer >= spec.level_size(level)[2]
        };
        if textures.is_empty() || textures.iter().any(lacks_slice) {
            return Err(Error::invalid(
                "this framebuffer names no texture, or a level or layer that is not there",
            ));
        }
        self.framebuffer = Framebuffer::Textures {
            textures,
            level,
            layer,
        };
        Ok(())
    }

    fn set_uniform(&mut self, name: &str, shape: Shape, data: &[u32]) -> Result<()> {
        let program = self.program;
        let element_of = element_named(name);
        for uniform in &program.uniforms {
            let Some(element) = element_of(&uniform.name, uniform.array_length) else {
                continue;
            };
            let first = (uniform.slot + element * u32::from(uniform.shape.columns)) as usize;
            let data = converted(name, shape, data, uniform.shape)?;
            for (slot, column) in self.slots[first..]
                .iter_mut()
                .zip(data.chunks(shape.column.lanes.into()))
            {
                slot[..column.len()].copy_from_slice(column);
            }
            return Ok(());
        }
        let samplers = program.samplers.iter().zip(&mut self.sampler_units);
        let mut opaque = samplers.chain(program.images.iter().zip(&mut self.image_units));
        let named = split_subscript(name);
        if let Some((_, unit)) = opaque.find(|(uniform, _)| split_subscript(&uniform.name) == named)
        {
            *unit = converted(name, shape, data, Type::INT.into())?[0];
            return Ok(());
        }
        self.set_block_member(name, shape, data)
    }

    fn set_block_member(&mut self, name: &str, shape: Shape, data: &[u32]) -> Result<()> {
        let element_of = element_named(name);
        let blocks = self.program.blocks.iter().zip(&mut self.uniform_blocks);
        for (block, words) in blocks.filter(|(block, _)| block.kind == BlockKind::Uniform) {
            if block.name.ends_with(']') && split_subscript(&block.name).1 != self.block_array_index
            {
                continue;
            }
            for member in &block.members {
                let Some(element) = element_of(&member.name, member.array_length) else {
                    continue;
                };
                let lanes = u32::from(shape.column.lanes);
                let start = member.offset + element * member.array_stride;
                for (index, word) in (0..).zip(converted(name, shape, data, member.shape)?) {
                    let column = index / lanes;
                    let row = index % lanes;
                    let (major, minor) = if member.row_major {
                        (row, column)
                    } else {
                        (column, row)
                    };
                    words[((start + major * member.matrix_stride) / 4 + minor) as usize] = word;
                }
                return Ok(());
            }
        }
        Err(Error::invalid(format!(
            "the program has no active uniform `{name}`"
        )))
    }
}
