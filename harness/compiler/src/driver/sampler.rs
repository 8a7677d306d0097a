//! GL's texture state, in the terms of the emulator's texture unit.

use shadersim::machine::Compare;
use shadersim::machine::format::{Format, Numeric, Select};
use shadersim::machine::texture::{Dimensions, Filter, Sampler, Wrap};
use shadersim_glsl::program::Target;
use shadersim_glsl::script::{self, CompareFunction, DepthMode, Texture};

/// 24 bits of depth, and 8 that stay zero.
pub const DEPTH: Format = Format::new([24, 8, 0, 0], Numeric::Unorm);

pub fn format(format: script::Format) -> Format {
    use script::Format::*;
    let four = [32; 4];
    let one = [32, 0, 0, 0];
    match format {
        Rgba8 => Format::RGBA8,
        Rgba16Float => Format::new([16; 4], Numeric::Float),
        Rgba32Float => Format::new(four, Numeric::Float),
        Rgba32Int => Format::new(four, Numeric::Sint),
        Rgba32Uint => Format::new(four, Numeric::Uint),
        R32Float => Format::new(one, Numeric::Float),
        R32Int => Format::new(one, Numeric::Sint),
        R32Uint => Format::new(one, Numeric::Uint),
        Depth => DEPTH,
    }
}

pub fn dimensions(target: Target) -> Dimensions {
    match target {
        Target::D1 | Target::D1Array => Dimensions::D1,
        Target::D2 | Target::Rectangle | Target::D2Array => Dimensions::D2,
        Target::D3 => Dimensions::D3,
        Target::Cube => Dimensions::Cube,
    }
}

pub fn compare(function: CompareFunction) -> Compare {
    match function {
        CompareFunction::Never => Compare::Never,
        CompareFunction::Less => Compare::Less,
        CompareFunction::Equal => Compare::Equal,
        CompareFunction::LessEqual => Compare::LessEqual,
        CompareFunction::Greater => Compare::Greater,
        CompareFunction::NotEqual => Compare::NotEqual,
        CompareFunction::GreaterEqual => Compare::GreaterEqual,
        CompareFunction::Always => Compare::Always,
    }
}

/// From GLSL 1.30 a comparison gives one float, which the compiler takes from red whatever the
/// depth mode.
pub fn swizzle(texture: &Texture, compares_to_float: bool) -> [Select; 4] {
    use Select::{One, Red, Zero};
    match texture.sampler.depth_mode {
        _ if texture.spec.format != script::Format::Depth => Select::IDENTITY,
        DepthMode::Luminance => [Red, Red, Red, One],
        DepthMode::Intensity => [Red; 4],
        DepthMode::Alpha if compares_to_float => [Red; 4],
        DepthMode::Alpha => [Zero, Zero, Zero, Red],
        DepthMode::Red => [Red, Zero, Zero, One],
    }
}

/// Cube maps are seamless from GL ES 3.0, and otherwise only on a request that no command makes.
pub fn sampler(texture: &Texture, seamless_cube: bool) -> Sampler {
    let state = &texture.sampler;
    let filter = |is_linear| {
        if is_linear {
            Filter::Linear
        } else {
            Filter::Nearest
        }
    };
    Sampler {
        magnify: filter(state.magnify.is_linear()),
        minify: filter(state.minify.is_linear()),
        mipmap: state
            .minify
            .uses_mipmaps()
            .then(|| filter(state.minify.blends_levels())),
        wrap: state.wrap.map(|wrap| match wrap {
            script::Wrap::Repeat => Wrap::Repeat,
            script::Wrap::ClampToEdge => Wrap::ClampToEdge,
            script::Wrap::ClampToBorder => Wrap::ClampToBorder,
        }),
        lod_bias: state.lod_bias,
        compare: state.compare.map(compare),
        border: state.border.map(f32::to_bits),
        normalized: texture.spec.target != Target::Rectangle,
        seamless_cube,
        ..Sampler::default()
    }
}
