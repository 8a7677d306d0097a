//! Textures and images.

use shadersim_glsl::ir::Scalar;
use shadersim_glsl::program::Target;
use shadersim_glsl::script::{
    DepthMode, Filter, Format, Parameter, Pattern, Texture, TextureSpec, Wrap,
};

use super::{Execution, Result, comparison, float_bytes, word_bytes};
use crate::client::{Api, Argument, arguments};
use crate::gl;

impl Execution<'_, '_> {
    /// Makes the texture that the state has just appended.
    pub(super) fn make_texture(&mut self, unit: u32) -> Result<()> {
        let Texture { spec, sampler } = self.state.textures[self.textures.len()].clone();
        let name = self.linked.generate("glGenTextures")?;
        self.textures.push(name);
        self.call("glActiveTexture", arguments![gl::TEXTURE0 + unit]);
        self.call("glBindTexture", arguments![target(spec.target), name]);
        // GL ES binds only immutable textures as images.
        if matches!(spec.pattern, Pattern::Storage | Pattern::Integers { .. }) {
            let mut arguments = vec![
                target(spec.target),
                spec.levels,
                internal_format(spec.format),
            ];
            arguments.extend(sides(&spec, 0));
            let arguments: Vec<_> = arguments.into_iter().map(Argument::from).collect();
            self.call(
                &format!("glTexStorage{}D", sides(&spec, 0).len()),
                &arguments,
            );
        }
        if spec.pattern == Pattern::Storage {
            return Ok(());
        }
        for level in 0..spec.levels {
            self.upload(&spec, level);
        }
        let mut parameters = vec![
            Parameter::Minify(sampler.minify),
            Parameter::Magnify(sampler.magnify),
        ];
        // GL ES 2 has no third axis, and a cube needs none.
        let axes = if spec.target == Target::Cube {
            2
        } else {
            usize::from(spec.target.dimensions())
        };
        parameters.extend((0..axes).map(|axis| Parameter::Wrap {
            axis,
            mode: sampler.wrap[axis],
        }));
        if sampler.wrap[0] == Wrap::ClampToBorder {
            parameters.push(Parameter::Border(sampler.border));
        }
        parameters.extend(sampler.compare.map(Parameter::Compare));
        for parameter in parameters {
            self.set_texture_parameter(spec.target, parameter);
        }
        if sampler.compare.is_some() {
            let name = gl::TEXTURE_COMPARE_MODE;
            let mode = gl::COMPARE_REF_TO_TEXTURE;
            self.call(
                "glTexParameteri",
                arguments![target(spec.target), name, mode],
            );
        }
        Ok(())
    }

    fn upload(&mut self, spec: &TextureSpec, level: u32) {
        let is_es = self.linked.gl.api == Api::Es;
        let [width, height, depth] = spec.level_size(level);
        let places = (0..depth)
            .flat_map(|z| (0..height).flat_map(move |y| (0..width).map(move |x| [x, y, z])));
        let texels: Vec<_> = places
            .map(|place| spec.texel(level, place, is_es).unwrap_or_default())
            .collect();
        let (internal, layout, ty, bytes) = match spec.format {
            Format::Rgba8 if is_es => {
                let byte = |&bits: &u32| (f32::from_bits(bits) * 255.0).round() as u8;
                (
                    gl::RGBA,
                    gl::RGBA,
                    gl::UNSIGNED_BYTE,
                    texels.as_flattened().iter().map(byte).collect(),
                )
            }
            Format::Depth => {
                let depths: Vec<_> = texels.iter().map(|texel| texel[0]).collect();
                let internal = if is_es {
                    gl::DEPTH_COMPONENT32F
                } else {
                    gl::DEPTH_COMPONENT
                };
                (
                    internal,
                    gl::DEPTH_COMPONENT,
                    gl::FLOAT,
                    word_bytes(&depths),
                )
            }
            format => {
                let (layout, ty) = transfer(format.scalar(), format.channels());
                let words: Vec<_> = texels
                    .iter()
                    .flat_map(|texel| &texel[..format.channels()])
                    .copied()
                    .collect();
                (internal_format(format), layout, ty, word_bytes(&words))
            }
        };
        // The driver uploads with shaders of its own, and texels that nothing samples need none.
        let device = self.linked.client.device();
        let is_sampled = !device.is_some_and(|device| device.instruments().only_binds);
        let data = |bytes| {
            if is_sampled {
                Argument::In(bytes)
            } else {
                Argument::Word(0)
            }
        };
        let sides = sides(spec, level);
        if spec.target == Target::Cube {
            for (face, bytes) in
                (gl::TEXTURE_CUBE_MAP_POSITIVE_X..).zip(bytes.chunks(bytes.len() / depth as usize))
            {
                self.call(
                    "glTexImage2D",
                    arguments![
                        face,
                        level,
                        internal,
                        width,
                        height,
                        0,
                        layout,
                        ty,
                        data(bytes)
                    ],
                );
            }
            return;
        }
        let (function, words) = if matches!(spec.pattern, Pattern::Integers { .. }) {
            (
                "glTexSubImage",
                [
                    &[target(spec.target), level, 0, 0],
                    &sides[..],
                    &[layout, ty],
                ]
                .concat(),
            )
        } else {
            (
                "glTexImage",
                [
                    &[target(spec.target), level, internal],
                    &sides[..],
                    &[0, layout, ty],
                ]
                .concat(),
            )
        };
        let arguments: Vec<_> = words
            .into_iter()
            .map(Argument::from)
            .chain([data(&bytes)])
            .collect();
        self.call(&format!("{function}{}D", sides.len()), &arguments);
    }

    pub(super) fn set_texture_parameter(&mut self, of: Target, parameter: Parameter) {
        let (name, value) = match parameter {
            Parameter::Minify(mode) => (gl::TEXTURE_MIN_FILTER, filter(mode)),
            Parameter::Magnify(mode) => (gl::TEXTURE_MAG_FILTER, filter(mode)),
            Parameter::Wrap { axis, mode } => (
                [gl::TEXTURE_WRAP_S, gl::TEXTURE_WRAP_T, gl::TEXTURE_WRAP_R][axis.min(2)],
                wrap(mode),
            ),
            Parameter::Compare(function) => (gl::TEXTURE_COMPARE_FUNC, comparison(function)),
            Parameter::DepthMode(mode) => (gl::DEPTH_TEXTURE_MODE, depth_mode(mode)),
            Parameter::BaseLevel(level) => (gl::TEXTURE_BASE_LEVEL, level),
            Parameter::MaxLevel(level) => (gl::TEXTURE_MAX_LEVEL, level),
            Parameter::LodBias(bias) => {
                return self.call(
                    "glTexParameterf",
                    arguments![target(of), gl::TEXTURE_LOD_BIAS, bias],
                );
            }
            Parameter::Border(colour) => {
                let name = gl::TEXTURE_BORDER_COLOR;
                let colour = float_bytes(&colour);
                return self.call(
                    "glTexParameterfv",
                    arguments![target(of), name, Argument::In(&colour)],
                );
            }
        };
        self.call("glTexParameteri", arguments![target(of), name, value]);
    }

    pub(super) fn bind_image(&mut self, unit: u32, format: Format) -> Result<()> {
        let name = self.textures[self.state.texture_on(unit)?];
        self.call(
            "glBindImageTexture",
            arguments![unit, name, 0, 0, 0, gl::READ_WRITE, internal_format(format)],
        );
        Ok(())
    }
}

/// The size of a level, in as many numbers as GL's functions take for its target.
fn sides(spec: &TextureSpec, level: u32) -> Vec<u32> {
    let [width, height, depth] = spec.level_size(level);
    match spec.target {
        Target::D1 => vec![width],
        Target::D1Array => vec![width, depth],
        Target::D2 | Target::Rectangle | Target::Cube => vec![width, height],
        Target::D3 | Target::D2Array => vec![width, height, depth],
    }
}

/// The format and type that move one or four channels as 32-bit words.
pub(super) fn transfer(scalar: Scalar, channels: usize) -> (u32, u32) {
    let (floats, integers) = if channels == 1 {
        (gl::RED, gl::RED_INTEGER)
    } else {
        (gl::RGBA, gl::RGBA_INTEGER)
    };
    match scalar {
        Scalar::Float => (floats, gl::FLOAT),
        Scalar::Int => (integers, gl::INT),
        Scalar::Uint | Scalar::Bool => (integers, gl::UNSIGNED_INT),
    }
}

pub(super) fn target(target: Target) -> u32 {
    match target {
        Target::D1 => gl::TEXTURE_1D,
        Target::D2 => gl::TEXTURE_2D,
        Target::D3 => gl::TEXTURE_3D,
        Target::Cube => gl::TEXTURE_CUBE_MAP,
        Target::Rectangle => gl::TEXTURE_RECTANGLE,
        Target::D1Array => gl::TEXTURE_1D_ARRAY,
        Target::D2Array => gl::TEXTURE_2D_ARRAY,
    }
}

fn internal_format(format: Format) -> u32 {
    match format {
        Format::Rgba8 => gl::RGBA8,
        Format::Rgba16Float => gl::RGBA16F,
        Format::Rgba32Float => gl::RGBA32F,
        Format::Rgba32Int => gl::RGBA32I,
        Format::Rgba32Uint => gl::RGBA32UI,
        Format::R32Float => gl::R32F,
        Format::R32Int => gl::R32I,
        Format::R32Uint => gl::R32UI,
        Format::Depth => gl::DEPTH_COMPONENT24,
    }
}

fn filter(filter: Filter) -> u32 {
    match filter {
        Filter::Nearest => gl::NEAREST,
        Filter::Linear => gl::LINEAR,
        Filter::NearestMipmapNearest => gl::NEAREST_MIPMAP_NEAREST,
        Filter::LinearMipmapNearest => gl::LINEAR_MIPMAP_NEAREST,
        Filter::NearestMipmapLinear => gl::NEAREST_MIPMAP_LINEAR,
        Filter::LinearMipmapLinear => gl::LINEAR_MIPMAP_LINEAR,
    }
}

fn wrap(wrap: Wrap) -> u32 {
    match wrap {
        Wrap::Repeat => gl::REPEAT,
        Wrap::ClampToEdge => gl::CLAMP_TO_EDGE,
        Wrap::ClampToBorder => gl::CLAMP_TO_BORDER,
    }
}

fn depth_mode(mode: DepthMode) -> u32 {
    match mode {
        DepthMode::Luminance => gl::LUMINANCE,
        DepthMode::Intensity => gl::INTENSITY,
        DepthMode::Alpha => gl::ALPHA,
        DepthMode::Red => gl::RED,
    }
}
