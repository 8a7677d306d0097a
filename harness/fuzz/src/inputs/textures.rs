//! Seeded textures, made only by commands that `shader_runner` has.

use rand::Rng;
use shadersim_glsl::Script;
use shadersim_glsl::ir::Scalar;
use shadersim_glsl::program::{Target, TextureType, TextureUniform};
use shadersim_glsl::script::{Command, CompareFunction, Filter, Format, Parameter, TextureSpec, Wrap};

use super::WINDOW;
use super::values::Values;

const LAYERS: u32 = 4;

/// Binds a texture for a sampler to `unit`. A type that no command can fill gets none.
pub(super) fn bind_sampled(script: &mut Script, unit: u32, ty: TextureType, es: bool, values: &mut Values) {
    let Some(spec) = sampled_spec(ty, values) else { return };
    let parameters = parameters(&spec, ty, es, values);
    script.push(Command::Texture { unit, spec: spec.clone() });
    for parameter in parameters {
        script.push(Command::TextureParameter { target: ty.target, parameter });
    }
    if !ty.shadow && matches!(ty.target, Target::Cube | Target::Rectangle) {
        clear_slices(script, unit, &spec, values);
    }
}

fn sampled_spec(ty: TextureType, values: &mut Values) -> Option<TextureSpec> {
    let side = 2 << values.random.random_range(0..2u32);
    Some(match (ty.target, ty.scalar) {
        (Target::Cube | Target::D3, _) if ty.shadow => return None,
        (target, _) if ty.shadow => {
            let height = if target.dimensions() == 1 { 1 } else { 4 };
            TextureSpec::depth_ramp(target, [4, height, if target.is_array() { LAYERS } else { 1 }])
        }
        (Target::D2, Scalar::Float) if !values.is_plain() && values.random.random_ratio(1, 4) => TextureSpec::miptree(),
        (Target::D2, Scalar::Float) => TextureSpec::quads([side, side], [1, 1], [(); 4].map(|()| values.colour())),
        (Target::D2, scalar) => integers(float_or_integer_format(scalar), [4, 4], values),
        (Target::Cube, Scalar::Float) => TextureSpec::storage(Target::Cube, Format::Rgba8, [2, 2, 1], 1),
        (Target::Rectangle, Scalar::Float) => {
            let side = values.random.random_range(1..=WINDOW.0);
            TextureSpec::storage(Target::Rectangle, Format::Rgba8, [side, side, 1], 1)
        }
        (Target::D1Array, Scalar::Float) => TextureSpec::rgbw(Target::D1Array, [2, 1, LAYERS]),
        (target, Scalar::Float) => TextureSpec::rgbw(target, [2, 2, LAYERS]),
        _ => return None,
    })
}

fn integers(format: Format, size: [u32; 2], values: &mut Values) -> TextureSpec {
    TextureSpec::integers(format, size, values.random.random_range(1..16), values.random.random_range(1..16))
}

fn parameters(spec: &TextureSpec, ty: TextureType, es: bool, values: &mut Values) -> Vec<Parameter> {
    if ty.scalar != Scalar::Float || spec.levels > 1 {
        return Vec::new();
    }
    // Filtering shows every change of a coordinate, and the nearest texel is exact. The search keeps what serves.
    let filter = if !ty.shadow && values.random.random() { Filter::Linear } else { Filter::Nearest };
    let mut parameters = vec![Parameter::Minify(filter), Parameter::Magnify(filter)];
    let mode = match ty.target {
        Target::Cube => Wrap::ClampToEdge,
        // A rectangle can only be filled with one colour, so its border is what shows the coordinate.
        Target::Rectangle if !ty.shadow && !es => Wrap::ClampToBorder,
        Target::Rectangle => Wrap::ClampToEdge,
        _ => Wrap::Repeat,
    };
    parameters.extend((0..ty.target.dimensions().into()).map(|axis| Parameter::Wrap { axis, mode }));
    parameters.retain(|parameter| ty.target != Target::Cube || !matches!(parameter, Parameter::Wrap { axis: 2, .. }));
    parameters.extend((mode == Wrap::ClampToBorder).then(|| Parameter::Border(values.colour())));
    parameters.extend((ty.shadow && values.random.random()).then_some(Parameter::Compare(CompareFunction::LessEqual)));
    parameters
}

fn clear_slices(script: &mut Script, unit: u32, spec: &TextureSpec, values: &mut Values) {
    for layer in 0..spec.size[2] {
        script.push(Command::FramebufferSlice { target: spec.target, unit, level: 0, layer });
        script.push(Command::ClearColour(values.colour()));
        script.push(Command::Clear);
    }
    script.push(Command::FramebufferWindow);
}

/// Binds a 2D texture to an image unit. An image of another shape or format gets none.
pub(super) fn bind_image(script: &mut Script, unit: u32, image: &TextureUniform, values: &mut Values) {
    let format = match image.format.as_deref() {
        _ if image.ty.target != Target::D2 => return,
        None => float_or_integer_format(image.ty.scalar),
        Some("rgba8") => Format::Rgba8,
        Some("rgba16f") => Format::Rgba16Float,
        Some("rgba32f") => Format::Rgba32Float,
        Some("rgba32i") => Format::Rgba32Int,
        Some("rgba32ui") => Format::Rgba32Uint,
        Some("r32f") => Format::R32Float,
        Some("r32i") => Format::R32Int,
        Some("r32ui") => Format::R32Uint,
        Some(_) => return,
    };
    if format.scalar() == Scalar::Float {
        let spec = TextureSpec::storage(Target::D2, format, [WINDOW.0, WINDOW.1, 1], 1);
        script.push(Command::Texture { unit, spec: spec.clone() });
        clear_slices(script, unit, &spec, values);
    } else {
        script.push(Command::Texture { unit, spec: integers(format, WINDOW.into(), values) });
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
