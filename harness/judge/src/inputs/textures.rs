//! Seeded textures.
//!
//! A portable scene has only what `shader_runner` can make: a few flat colours. Any other has
//! noise, in which every coordinate, layer and level shows.

use rand::Rng;
use rand::seq::IndexedRandom;
use shadersim_glsl::ir::Scalar;
use shadersim_glsl::program::{Target, TextureType, TextureUniform};
use shadersim_glsl::script::{
    Command, CompareFunction, Filter, Format, Parameter, TextureSpec, Wrap,
};
use shadersim_glsl::{Program, Script};

use super::SIDE;
use super::scene::Scene;
use super::values::Values;

const LAYERS: u32 = 4;
/// A program with more samplers than this gets smaller textures.
const FEW_SAMPLERS: usize = 4;

pub(super) fn can_have_levels(sampler: &TextureUniform) -> bool {
    sampler.ty.target != Target::Rectangle
}

/// The images for which no command can make a texture.
pub(super) fn unfillable(program: &Program) -> impl Iterator<Item = String> {
    program
        .images
        .iter()
        .filter(|image| image_format(image).is_none())
        .map(|image| format!("the image `{}`", image.name))
}

/// One sampler in one scene.
pub(super) struct Sampling {
    pub ty: TextureType,
    pub es: bool,
    pub scene: Scene,
    /// How many samplers the program has.
    pub samplers: usize,
}

impl Sampling {
    /// Binds a texture to `unit`. A type that no portable command can fill gets noise in any scene.
    pub fn bind(&self, script: &mut Script, unit: u32, values: &mut Values) {
        let ty = self.ty;
        let portable = match (ty.target, ty.scalar) {
            _ if !self.scene.is_portable => None,
            _ if !self.scene.has_mipmaps || ty.target == Target::Rectangle => {
                sampled_spec(ty, values)
            }
            (Target::D2, Scalar::Float) if !ty.shadow => Some(TextureSpec::miptree()),
            _ => None,
        };
        let Some(spec) = portable else {
            return self.bind_noise(script, unit, values);
        };
        let parameters = parameters(&spec, self, values);
        script.push(Command::Texture {
            unit,
            spec: spec.clone(),
        });
        for parameter in parameters {
            script.push(Command::TextureParameter {
                target: ty.target,
                parameter,
            });
        }
        if !ty.shadow && matches!(ty.target, Target::Cube | Target::Rectangle) {
            clear_slices(script, unit, &spec, values);
        }
    }

    fn bind_noise(&self, script: &mut Script, unit: u32, values: &mut Values) {
        use Filter::*;
        let TextureType {
            target,
            scalar,
            shadow,
        } = self.ty;
        let random = &mut values.random;
        let has_levels = self.scene.has_mipmaps && target != Target::Rectangle;
        // A level of detail shows only where a pixel spans several texels.
        let widths: &[u32] = match target {
            Target::D3 if has_levels => &[8],
            Target::D3 | Target::Cube if !has_levels => &[2, 4],
            Target::D1 | Target::D2 if has_levels && self.samplers <= FEW_SAMPLERS => {
                &[8, 32, 32, 64]
            }
            _ if has_levels => &[8, 16],
            _ => &[2, 4, 4, 8, 16],
        };
        let width = widths.choose(random).copied().unwrap_or(SIDE);
        let height = if target == Target::Cube || width == 2 || random.random() {
            width
        } else {
            width / 2
        };
        let format = match scalar {
            Scalar::Float if shadow => Format::Depth,
            Scalar::Float => Format::Rgba8,
            _ => float_or_integer_format(scalar),
        };
        let depth = if width > SIDE { LAYERS / 2 } else { LAYERS };
        let mut spec =
            TextureSpec::noise(target, format, [width, height, depth], 1, random.random());
        if has_levels {
            spec.levels = spec.full_levels();
        }
        script.push(Command::Texture { unit, spec });

        // Filtering shows every change of a coordinate, and the nearest texel is exact.
        let filters =
            scalar == Scalar::Float && !shadow && random.random::<bool>() && !self.scene.is_sharp;
        let minify = match (has_levels, filters) {
            (false, false) => Nearest,
            (false, true) => Linear,
            (true, false) => NearestMipmapNearest,
            (true, true) => [LinearMipmapNearest, NearestMipmapLinear, LinearMipmapLinear]
                [random.random_range(0..3u32) as usize],
        };
        let mut parameters = vec![
            Parameter::Minify(minify),
            Parameter::Magnify(if minify.is_linear() { Linear } else { Nearest }),
        ];
        if !matches!(target, Target::Cube | Target::Rectangle) {
            parameters.extend((0..target.dimensions().into()).map(|axis| Parameter::Wrap {
                axis,
                mode: Wrap::Repeat,
            }));
        }
        for parameter in parameters {
            script.push(Command::TextureParameter { target, parameter });
        }
    }
}

fn sampled_spec(ty: TextureType, values: &mut Values) -> Option<TextureSpec> {
    let side = 2 << values.random.random_range(0..2u32);
    Some(match (ty.target, ty.scalar) {
        (Target::Cube | Target::D3, _) if ty.shadow => return None,
        (target, _) if ty.shadow => {
            let height = if target.dimensions() == 1 { 1 } else { 4 };
            TextureSpec::depth_ramp(
                target,
                [4, height, if target.is_array() { LAYERS } else { 1 }],
            )
        }
        (Target::D2, Scalar::Float) if !values.is_plain() && values.random.random_ratio(1, 4) => {
            TextureSpec::miptree()
        }
        (Target::D2, Scalar::Float) => {
            TextureSpec::quads([side, side], [1, 1], [(); 4].map(|()| values.colour()))
        }
        (Target::D2, scalar) => integers(float_or_integer_format(scalar), [4, 4], values),
        (Target::Cube, Scalar::Float) => {
            TextureSpec::storage(Target::Cube, Format::Rgba8, [2, 2, 1], 1)
        }
        (Target::Rectangle, Scalar::Float) => {
            let side = values.random.random_range(1..=SIDE);
            TextureSpec::storage(Target::Rectangle, Format::Rgba8, [side, side, 1], 1)
        }
        (Target::D1Array, Scalar::Float) => TextureSpec::rgbw(Target::D1Array, [2, 1, LAYERS]),
        (target, Scalar::Float) => TextureSpec::rgbw(target, [2, 2, LAYERS]),
        _ => return None,
    })
}

fn integers(format: Format, size: [u32; 2], values: &mut Values) -> TextureSpec {
    TextureSpec::integers(
        format,
        size,
        values.random.random_range(1..16),
        values.random.random_range(1..16),
    )
}

fn parameters(
    spec: &TextureSpec,
    &Sampling { ty, es, scene, .. }: &Sampling,
    values: &mut Values,
) -> Vec<Parameter> {
    if ty.scalar != Scalar::Float || spec.levels > 1 {
        return Vec::new();
    }
    // Filtering shows every change of a coordinate, and the nearest texel is exact. The search
    // keeps what serves.
    let filter = if !ty.shadow && values.random.random() && !scene.is_sharp {
        Filter::Linear
    } else {
        Filter::Nearest
    };
    let mut parameters = vec![Parameter::Minify(filter), Parameter::Magnify(filter)];
    let mode = match ty.target {
        Target::Cube => Wrap::ClampToEdge,
        // A rectangle can only be filled with one colour, so its border is what shows the
        // coordinate.
        Target::Rectangle if !ty.shadow && !es => Wrap::ClampToBorder,
        Target::Rectangle => Wrap::ClampToEdge,
        _ => Wrap::Repeat,
    };
    parameters
        .extend((0..ty.target.dimensions().into()).map(|axis| Parameter::Wrap { axis, mode }));
    parameters.retain(|parameter| {
        ty.target != Target::Cube || !matches!(parameter, Parameter::Wrap { axis: 2, .. })
    });
    if mode == Wrap::ClampToBorder {
        parameters.push(Parameter::Border(values.colour()));
    }
    if ty.shadow && values.random.random() {
        parameters.push(Parameter::Compare(CompareFunction::LessEqual));
    }
    parameters
}

fn clear_slices(script: &mut Script, unit: u32, spec: &TextureSpec, values: &mut Values) {
    for layer in 0..spec.size[2] {
        script.push(Command::FramebufferSlice {
            target: spec.target,
            unit,
            level: 0,
            layer,
        });
        script.push(Command::ClearColour(values.colour()));
        script.push(Command::Clear);
    }
    script.push(Command::FramebufferWindow);
}

/// The format of the texture that an image gets. One that is not 2D, or has another format, gets
/// none.
fn image_format(image: &TextureUniform) -> Option<Format> {
    Some(match image.format.as_deref() {
        _ if image.ty.target != Target::D2 => return None,
        None => float_or_integer_format(image.ty.scalar),
        Some("rgba8") => Format::Rgba8,
        Some("rgba16f") => Format::Rgba16Float,
        Some("rgba32f") => Format::Rgba32Float,
        Some("rgba32i") => Format::Rgba32Int,
        Some("rgba32ui") => Format::Rgba32Uint,
        Some("r32f") => Format::R32Float,
        Some("r32i") => Format::R32Int,
        Some("r32ui") => Format::R32Uint,
        Some(_) => return None,
    })
}

/// Binds a texture to an image unit.
pub(super) fn bind_image(
    script: &mut Script,
    unit: u32,
    image: &TextureUniform,
    values: &mut Values,
) {
    let Some(format) = image_format(image) else {
        return;
    };
    if format.scalar() == Scalar::Float {
        let spec = TextureSpec::storage(Target::D2, format, [SIDE, SIDE, 1], 1);
        script.push(Command::Texture {
            unit,
            spec: spec.clone(),
        });
        clear_slices(script, unit, &spec, values);
    } else {
        script.push(Command::Texture {
            unit,
            spec: integers(format, [SIDE, SIDE], values),
        });
    }
    script.push(Command::Image { unit, format });
}

/// The format that holds every value of a type.
pub(super) fn float_or_integer_format(scalar: Scalar) -> Format {
    match scalar {
        Scalar::Float => Format::Rgba32Float,
        Scalar::Int => Format::Rgba32Int,
        Scalar::Uint | Scalar::Bool => Format::Rgba32Uint,
    }
}
