//! Prints commands and vertex data as `shader_runner` reads them. Every finite float reads back to
//! the same bits.

use std::fmt::{self, Debug, Display, Formatter};

use super::keyword::Keyword;
use super::{
    Command, Draw, Format, Parameter, PatchParameter, Pattern, Probe, Region, TextureSpec,
    VertexData,
};
use crate::ir::Scalar;
use crate::program::{BlockKind, Shape, Target};

fn joined(numbers: &[impl Debug], separator: &str) -> String {
    numbers
        .iter()
        .map(|number| format!("{number:?}"))
        .collect::<Vec<_>>()
        .join(separator)
}

fn spaced(numbers: &[impl Debug]) -> String {
    joined(numbers, " ")
}

fn tuple(numbers: &[impl Debug]) -> String {
    format!("({})", joined(numbers, ", "))
}

fn lanes(scalar: Scalar, data: &[u32]) -> String {
    // Only a bit pattern keeps a NaN or an infinity on every C library.
    let is_finite = |bits| scalar != Scalar::Float || f32::from_bits(bits).is_finite();
    let lane = |&bits: &u32| {
        if is_finite(bits) {
            scalar.format(bits)
        } else {
            format!("{bits:#x}")
        }
    };
    data.iter().map(lane).collect::<Vec<_>>().join(" ")
}

impl Display for VertexData {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let headers = self.columns.iter().map(|column| {
            let element = if column.element > 0 {
                format!("[{}]", column.element)
            } else {
                String::new()
            };
            let matrix = if column.matrix_column > 0 {
                format!("/{}", column.matrix_column)
            } else {
                String::new()
            };
            format!(
                "{}{element}/{}/{}{matrix}",
                column.name,
                column.ty.with_lanes(1),
                column.ty.lanes
            )
        });
        writeln!(f, "{}", headers.collect::<Vec<_>>().join("  "))?;
        for row in &self.rows {
            let cells = self.columns.iter().zip(row);
            let cells = cells
                .map(|(column, bits)| lanes(column.ty.scalar, &bits[..column.ty.lanes.into()]));
            writeln!(f, "{}", cells.collect::<Vec<_>>().join("  "))?;
        }
        Ok(())
    }
}

impl Display for Command {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Uniform {
                ref name,
                shape,
                ref data,
            } => {
                let scalar = if shape.column.scalar == Scalar::Bool {
                    Scalar::Int
                } else {
                    shape.column.scalar
                };
                let shape = Shape {
                    column: shape.column.with_scalar(scalar),
                    ..shape
                };
                write!(f, "uniform {shape} {name} {}", lanes(scalar, data))
            }
            Self::BlockArrayIndex(index) => write!(f, "block array index {index}"),
            Self::Buffer {
                kind: BlockKind::AtomicCounters,
                binding,
                size,
            } => {
                write!(f, "atomic counter buffer {binding} {}", size / 4)
            }
            Self::Buffer { binding, size, .. } => write!(f, "ssbo {binding} {size}"),
            Self::BufferWord {
                kind: BlockKind::AtomicCounters,
                binding,
                offset,
                bits,
                ..
            } => {
                write!(f, "atomic counter {binding} {} {bits}", offset / 4)
            }
            Self::BufferWord {
                binding,
                offset,
                scalar: Scalar::Float,
                bits,
                ..
            } if f32::from_bits(bits).is_finite() => {
                write!(
                    f,
                    "ssbo {binding} subdata float {offset} {:?}",
                    f32::from_bits(bits)
                )
            }
            Self::BufferWord {
                binding,
                offset,
                bits,
                ..
            } => {
                write!(
                    f,
                    "ssbo {binding} subdata int {offset} {}",
                    bits.cast_signed()
                )
            }
            Self::Texture { unit, ref spec } => write_texture(f, unit, spec),
            Self::TextureParameter { target, parameter } => {
                write!(f, "texparameter {} {parameter}", target.spelling())
            }
            Self::Image { unit, format } => write!(f, "image texture {unit} {format}"),
            Self::FramebufferTextures(ref units) => write!(f, "fb tex 2d {}", spaced(units)),
            Self::FramebufferSlice {
                target,
                unit,
                level,
                layer,
            } => {
                write!(
                    f,
                    "fb tex slice {} {unit} {level} {layer}",
                    target.spelling()
                )
            }
            Self::FramebufferWindow => f.write_str("fb winsys"),
            Self::ClearColour(colour) => write!(f, "clear color {}", spaced(&colour)),
            Self::ClearDepth(depth) => write!(f, "clear depth {depth:?}"),
            Self::Clear => f.write_str("clear"),
            Self::Enable(capability, on) => {
                write!(f, "{} {capability}", if on { "enable" } else { "disable" })
            }
            Self::DepthFunction(function) => {
                write!(f, "depthfunc GL_{}", function.spelling().to_uppercase())
            }
            Self::FlatShading(flat) => {
                write!(f, "shade model {}", if flat { "flat" } else { "smooth" })
            }
            Self::ClipPlane { index, plane } => write!(f, "clip plane {index} {}", spaced(&plane)),
            Self::Ortho(None) => f.write_str("ortho"),
            Self::Ortho(Some(bounds)) => write!(f, "ortho {}", spaced(&bounds)),
            Self::Frustum(bounds) => write!(f, "frustum {}", spaced(&bounds)),
            Self::CurrentColour(colour) => write!(f, "color {}", spaced(&colour)),
            Self::CurrentTexCoord { unit, value } => write!(f, "texcoord {unit} {}", tuple(&value)),
            Self::Light {
                index,
                parameter,
                value,
            } => write!(f, "light {index} {parameter} float {}", spaced(&value)),
            Self::State {
                ref name,
                ref values,
            } => write!(f, "state {name} {}", spaced(values)),
            Self::Patch(parameter) => write!(f, "patch parameter {parameter}"),
            Self::Draw(ref draw) => write!(f, "draw {draw}"),
            Self::Compute(groups) => write!(f, "compute {}", spaced(&groups)),
            Self::Tolerance(tolerance) => write!(f, "tolerance {}", spaced(&tolerance)),
            Self::Probe(ref probe) => write!(f, "{probe}"),
            Self::ExpectLinkError => f.write_str("link error"),
            // Further lines become comments, so that text cannot turn into commands.
            Self::Remark(ref text) => f.write_str(&text.replace('\n', "\n# ")),
        }
    }
}

fn write_texture(f: &mut Formatter<'_>, unit: u32, spec: &TextureSpec) -> fmt::Result {
    let target = spec.target.spelling();
    let format = spec.format;
    let [width, height, depth] = spec.size;
    let size = match spec.target {
        Target::D1 => vec![width],
        Target::D1Array => vec![width, depth],
        Target::D2 | Target::Rectangle | Target::Cube => vec![width, height],
        Target::D3 | Target::D2Array => vec![width, height, depth],
    };
    let sides = tuple(&size);
    match (&spec.pattern, spec.target) {
        (Pattern::Rgbw, Target::D1 | Target::D3) => write!(f, "texture rgbw {target} {unit}"),
        (Pattern::Rgbw, Target::D2) if format == Format::Rgba8 => {
            write!(f, "texture rgbw {unit} {sides}")
        }
        (Pattern::Rgbw, Target::D2) => write!(f, "texture rgbw {unit} {sides} {format}"),
        (Pattern::Rgbw, _) => write!(f, "texture rgbw {target} {unit} {sides}"),
        (Pattern::Miptree, _) => write!(f, "texture miptree {unit}"),
        (Pattern::Quads { cell, colours }, _) => {
            write!(
                f,
                "texture quads {unit} 0 {sides} {} {}",
                tuple(cell),
                colours.map(|each| tuple(&each)).join(" ")
            )
        }
        (Pattern::DepthRamp, _) => write!(f, "texture shadow{target} {unit} {sides}"),
        (Pattern::Integers { blue, alpha }, _) => {
            write!(
                f,
                "texture integer {unit} {sides} ({blue}, {alpha}) {format}"
            )
        }
        (Pattern::Noise { seed }, _) => {
            write!(
                f,
                "texture noise {unit} {target} {format} ({} {}) {seed}",
                spec.levels,
                spaced(&size)
            )
        }
        (Pattern::Storage, _) => {
            write!(
                f,
                "texture storage {unit} {target} {format} ({} {})",
                spec.levels,
                spaced(&size)
            )
        }
    }
}

impl Display for Parameter {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Minify(filter) => write!(f, "min {filter}"),
            Self::Magnify(filter) => write!(f, "mag {filter}"),
            Self::Wrap { axis, mode } => write!(f, "wrap_{} {mode}", ['s', 't', 'r'][axis.min(2)]),
            Self::Compare(function) => write!(f, "compare_func {function}"),
            Self::DepthMode(mode) => write!(f, "depth_mode {mode}"),
            Self::LodBias(bias) => write!(f, "lod_bias {bias:?}"),
            Self::BaseLevel(level) => write!(f, "base_level {level}"),
            Self::MaxLevel(level) => write!(f, "max_level {level}"),
            Self::Border(colour) => write!(f, "border_color {}", spaced(&colour)),
        }
    }
}

impl Display for PatchParameter {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Vertices(count) => write!(f, "vertices {count}"),
            Self::OuterLevels(levels) => write!(f, "default level outer {}", spaced(levels)),
            Self::InnerLevels(levels) => write!(f, "default level inner {}", spaced(levels)),
        }
    }
}

impl Display for Draw {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Rect {
                rect,
                texture: None,
            } => write!(f, "rect {}", spaced(&rect)),
            Self::Rect {
                rect,
                texture: Some(texture),
            } => write!(f, "rect tex {} {}", spaced(&rect), spaced(&texture)),
            Self::OtherRect {
                rect,
                is_ortho,
                is_patch,
                instances,
            } => {
                let ortho = if is_ortho { " ortho" } else { "" };
                let patch = if is_patch { " patch" } else { "" };
                let rect = spaced(&rect);
                if instances == 1 {
                    write!(f, "rect{ortho}{patch} {rect}")
                } else {
                    write!(f, "instanced rect{ortho}{patch} {instances} {rect}")
                }
            }
            Self::Arrays {
                primitive,
                first,
                count,
                instances: 1,
            } => write!(f, "arrays {primitive} {first} {count}"),
            Self::Arrays {
                primitive,
                first,
                count,
                instances,
            } => {
                write!(
                    f,
                    "arrays instanced {primitive} {first} {count} {instances}"
                )
            }
        }
    }
}

impl Display for Probe {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Colour {
                region,
                ref expected,
                alpha,
            } => {
                let (name, colour) = if alpha {
                    ("rgba", &expected[..])
                } else {
                    ("rgb", &expected[..3])
                };
                match region {
                    Region::All => write!(f, "probe all {name} {}", spaced(colour)),
                    Region::Pixel { x, y } => write!(f, "probe {name} {x} {y} {}", spaced(colour)),
                    Region::Rect(rect) => {
                        write!(f, "probe rect {name} {} {}", tuple(&rect), tuple(colour))
                    }
                    Region::RelativePixel { x, y } => {
                        write!(
                            f,
                            "relative probe {name} {} {}",
                            tuple(&[x, y]),
                            tuple(colour)
                        )
                    }
                    Region::RelativeRect(rect) => {
                        write!(
                            f,
                            "relative probe rect {name} {} {}",
                            tuple(&rect),
                            tuple(colour)
                        )
                    }
                }
            }
            Self::Integers { rect, expected } => {
                write!(
                    f,
                    "relative probe rect rgba int {} {}",
                    tuple(&rect),
                    tuple(&expected)
                )
            }
            Self::Depth { x, y, expected } => write!(f, "probe depth {x} {y} {expected:?}"),
            Self::Word {
                kind: BlockKind::AtomicCounters,
                binding,
                offset,
                comparison,
                expected,
                ..
            } => {
                write!(
                    f,
                    "probe atomic counter buffer {binding} {offset} {comparison} {expected}"
                )
            }
            Self::Word {
                binding,
                offset,
                scalar,
                comparison,
                expected,
                ..
            } => match scalar {
                Scalar::Float => {
                    write!(
                        f,
                        "probe ssbo float {binding} {offset} {comparison} {}",
                        scalar.format(expected)
                    )
                }
                Scalar::Int => write!(
                    f,
                    "probe ssbo int {binding} {offset} {comparison} {}",
                    scalar.format(expected)
                ),
                // `shader_runner` reads a decimal `uint` as signed.
                _ => write!(
                    f,
                    "probe ssbo uint {binding} {offset} {comparison} {expected:#x}"
                ),
            },
        }
    }
}
