//! Reads `[vertex data]` and `[test]`.
//!
//! A line is split into words, with parentheses and commas counting as spaces. As in
//! `shader_runner`, whatever follows a complete command is ignored.

use nom::branch::alt;
use nom::bytes::complete::{tag, tag_no_case};
use nom::character::complete::{hex_digit1, i64 as decimal};
use nom::combinator::opt;
use nom::sequence::preceded;
use nom::{IResult, Parser};

use super::keyword::Keyword;
use super::{
    Capability, Column, Command, CompareFunction, Draw, Format, Parameter, PatchParameter, Probe,
    Region, Script, Step, TextureSpec, VertexData,
};
use crate::error::{Error, Location, Result};
use crate::ir::{Bits, Scalar, Type};
use crate::program::{BlockKind, Shape, Target};
use crate::shader_test::{Comparison, SectionKind, ShaderTest};

pub(super) fn script(test: &ShaderTest) -> Result<Script> {
    let lines = |kind| {
        let lines = test
            .section(&kind)
            .into_iter()
            .flat_map(|section| section.text.lines().zip(section.first_line..));
        lines
            .map(|(line, number)| (line.trim(), Location::line(number)))
            .filter(|(line, _)| !line.is_empty())
    };
    let mut script = Script::new(test.window_size());
    for (line, location) in lines(SectionKind::VertexData) {
        let line = line.split('#').next().unwrap_or_default();
        vertex_line(&mut script.vertex_data, line).map_err(|error| error.at(location))?;
    }
    for (line, location) in lines(SectionKind::Test) {
        let command = Words::new(line)
            .command()
            .map_err(|error| error.at(location))?;
        script.steps.push(Step {
            command,
            location: Some(location),
        });
    }
    Ok(script)
}

fn vertex_line(data: &mut VertexData, line: &str) -> Result<()> {
    if data.columns.is_empty() {
        data.columns = line.split_whitespace().map(column).collect::<Result<_>>()?;
    } else if !line.trim().is_empty() {
        let mut words = Words::new(line);
        data.rows.push(
            data.columns
                .iter()
                .map(|column| words.vector(column.ty))
                .collect::<Result<_>>()?,
        );
    }
    Ok(())
}

/// `name[element]/type/count-or-GLSL-type/matrix-column`
fn column(header: &str) -> Result<Column> {
    let malformed = || {
        Error::invalid(format!(
            "`{header}` is not a column such as `position/float/3`"
        ))
    };
    let mut parts = header.split('/');
    let (Some(name), Some(stored), Some(declared)) = (parts.next(), parts.next(), parts.next())
    else {
        return Err(malformed());
    };
    let (name, element) = name
        .strip_suffix(']')
        .and_then(|name| name.split_once('['))
        .unwrap_or((name, "0"));
    let lacking = || Error::unsupported(format!("the vertex data `{header}`"));
    let scalar = Shape::named(stored).ok_or_else(lacking)?.column.scalar;
    let ty = match declared.parse() {
        Ok(lanes @ 1..=4) => Type::new(scalar, lanes),
        _ => Shape::named(declared)
            .map(|shape| shape.column)
            .filter(|ty| ty.scalar == scalar)
            .ok_or_else(lacking)?,
    };
    let number = |text: &str| text.parse().map_err(|_| malformed());
    let matrix_column = match parts.next() {
        Some(text) => number(text),
        None => Ok(0),
    }?;
    Ok(Column {
        name: name.to_owned(),
        element: number(element)?,
        matrix_column,
        ty,
    })
}

fn hexadecimal(word: &str) -> IResult<&str, i64> {
    preceded(tag_no_case("0x"), hex_digit1)
        .map_res(|digits| i64::from_str_radix(digits, 16))
        .parse(word)
}

/// The bits of the number that starts a word. A hexadecimal `float` is a bit pattern.
fn number(word: &str, scalar: Scalar) -> Option<u32> {
    let bits = match scalar {
        Scalar::Float => {
            let real = (
                opt(tag("-")),
                preceded(opt(tag("+")), nom::number::complete::float),
            );
            let real = real.map(|(minus, value)| {
                if minus.is_some() { -value } else { value }
                    .to_bits()
                    .into()
            });
            alt((hexadecimal, real)).parse(word)
        }
        _ => alt((
            hexadecimal,
            preceded(tag("-"), hexadecimal).map(|value| -value),
            decimal,
        ))
        .parse(word),
    };
    bits.ok().map(|(_, bits)| bits as u32)
}

struct Words<'a> {
    line: &'a str,
    /// Those not yet read, last first.
    unread: Vec<&'a str>,
}

impl<'a> Words<'a> {
    fn new(line: &'a str) -> Self {
        let words = line.rsplit(|c: char| c.is_whitespace() || "(),;".contains(c));
        Self {
            line,
            unread: words.filter(|word| !word.is_empty()).collect(),
        }
    }

    /// Reads the words of `phrase`, if they come next.
    fn take(&mut self, phrase: &str) -> bool {
        let count = phrase.split(' ').count();
        let found = self
            .unread
            .iter()
            .rev()
            .take(count)
            .copied()
            .eq(phrase.split(' '));
        if found {
            self.unread.truncate(self.unread.len() - count);
        }
        found
    }

    fn word(&mut self) -> Result<&'a str> {
        self.unread
            .pop()
            .ok_or_else(|| Error::invalid(format!("`{}` ends too early", self.line)))
    }

    fn unknown<T>(&self) -> Result<T> {
        Err(Error::unsupported(format!("the command `{}`", self.line)))
    }

    fn keyword<K: Keyword>(&mut self) -> Result<K> {
        K::named(self.word()?).map_or_else(|| self.unknown(), Ok)
    }

    fn bits(&mut self, scalar: Scalar) -> Result<u32> {
        let word = self.word()?;
        number(word, scalar).ok_or_else(|| Error::invalid(format!("`{word}` is not a number")))
    }

    fn vector(&mut self, ty: Type) -> Result<Bits> {
        let mut bits = [0; 4];
        for lane in &mut bits[..ty.lanes.into()] {
            *lane = self.bits(ty.scalar)?;
        }
        Ok(bits)
    }

    fn uint(&mut self) -> Result<u32> {
        self.bits(Scalar::Uint)
    }

    fn float(&mut self) -> Result<f32> {
        self.bits(Scalar::Float).map(f32::from_bits)
    }

    fn array<const N: usize>(&mut self, scalar: Scalar) -> Result<[u32; N]> {
        let mut all = [0; N];
        for each in &mut all {
            *each = self.bits(scalar)?;
        }
        Ok(all)
    }

    fn uints<const N: usize>(&mut self) -> Result<[u32; N]> {
        self.array(Scalar::Uint)
    }

    fn floats<const N: usize>(&mut self) -> Result<[f32; N]> {
        Ok(self.array(Scalar::Float)?.map(f32::from_bits))
    }

    /// As many numbers as come next.
    fn remaining(&mut self, scalar: Scalar) -> Vec<u32> {
        let numbers: Vec<_> = self
            .unread
            .iter()
            .rev()
            .map_while(|word| number(word, scalar))
            .collect();
        self.unread.truncate(self.unread.len() - numbers.len());
        numbers
    }

    /// Up to four floats. `shader_runner` lets some be missing.
    fn up_to_four(&mut self, missing: f32) -> [f32; 4] {
        let given = self.remaining(Scalar::Float);
        std::array::from_fn(|index| {
            given
                .get(index)
                .map_or(missing, |&bits| f32::from_bits(bits))
        })
    }

    fn command(&mut self) -> Result<Command> {
        let remarks = ["hint", "link success", "memory barrier"];
        if self.line.starts_with('#') || remarks.iter().any(|remark| self.take(remark)) {
            return Ok(Command::Remark(self.line.to_owned()));
        }
        Ok(match self.word()? {
            "uniform" => self.uniform()?,
            "block" | "ubo" if self.take("array index") => Command::BlockArrayIndex(self.uint()?),
            "ssbo" => self.storage_buffer()?,
            "atomic" => self.atomic_counters()?,
            "texture" => self.texture()?,
            "texparameter" => Command::TextureParameter {
                target: self.keyword()?,
                parameter: self.parameter()?,
            },
            "image" if self.take("texture") => Command::Image {
                unit: self.uint()?,
                format: self.keyword()?,
            },
            "fb" if self.take("tex 2d") => {
                Command::FramebufferTextures(self.remaining(Scalar::Uint))
            }
            "fb" if self.take("tex slice") => {
                let target = self.keyword()?;
                let [unit, level, layer] = self.uints()?;
                Command::FramebufferSlice {
                    target,
                    unit,
                    level,
                    layer,
                }
            }
            "fb" if self.take("winsys") => Command::FramebufferWindow,
            "clear" if self.take("color") => Command::ClearColour(self.up_to_four(0.0)),
            "clear" if self.take("depth") => Command::ClearDepth(self.float()?),
            "clear" => Command::Clear,
            switch @ ("enable" | "disable") => {
                let name = self.word()?.replace("GL_CLIP_DISTANCE", "GL_CLIP_PLANE");
                Command::Enable(
                    Capability::named(&name).map_or_else(|| self.unknown(), Ok)?,
                    switch == "enable",
                )
            }
            "state" => {
                let name = self.word()?.to_owned();
                Command::State {
                    name,
                    values: self
                        .remaining(Scalar::Float)
                        .into_iter()
                        .map(f32::from_bits)
                        .collect(),
                }
            }
            "depthfunc" => {
                let name = self.word()?.trim_start_matches("GL_").to_lowercase();
                Command::DepthFunction(
                    CompareFunction::named(&name).map_or_else(|| self.unknown(), Ok)?,
                )
            }
            "shade" if self.take("model flat") => Command::FlatShading(true),
            "shade" if self.take("model smooth") => Command::FlatShading(false),
            "clip" if self.take("plane") => Command::ClipPlane {
                index: self.uint()?,
                plane: self.floats()?,
            },
            "ortho" => Command::Ortho(self.floats().ok()),
            "frustum" => Command::Frustum(self.floats()?),
            "color" => Command::CurrentColour(self.floats()?),
            "texcoord" => Command::CurrentTexCoord {
                unit: self.uint()?,
                value: self.floats()?,
            },
            "light" => match (self.uint()?, self.keyword()?, self.take("float")) {
                (index, parameter, true) => Command::Light {
                    index,
                    parameter,
                    value: self.floats()?,
                },
                _ => return self.unknown(),
            },
            "patch" if self.take("parameter") => Command::Patch(self.patch_parameter()?),
            "draw" => Command::Draw(self.draw()?),
            "compute" if !self.take("group") => Command::Compute(self.uints()?),
            "tolerance" => Command::Tolerance(self.up_to_four(0.01)),
            "probe" => Command::Probe(self.probe()?),
            "relative" if self.take("probe") => Command::Probe(self.relative_probe()?),
            "link" if self.take("error") => Command::ExpectLinkError,
            _ => return self.unknown(),
        })
    }

    fn uniform(&mut self) -> Result<Command> {
        let Some(shape) = Shape::named(self.word()?) else {
            return self.unknown();
        };
        let name = self.word()?.to_owned();
        if name.starts_with(|c: char| c.is_ascii_digit()) {
            return Err(Error::unsupported("setting a uniform by its location"));
        }
        let data = (0..shape.components())
            .map(|_| self.bits(shape.column.scalar))
            .collect::<Result<_>>()?;
        Ok(Command::Uniform { name, shape, data })
    }

    fn scalar(&mut self) -> Result<Scalar> {
        Shape::named(self.word()?).map_or_else(|| self.unknown(), |shape| Ok(shape.column.scalar))
    }

    fn storage_buffer(&mut self) -> Result<Command> {
        let kind = BlockKind::Storage;
        let binding = self.uint()?;
        if !self.take("subdata") {
            return Ok(Command::Buffer {
                kind,
                binding,
                size: self.uint()?,
            });
        }
        let scalar = self.scalar()?;
        let offset = self.uint()?;
        Ok(Command::BufferWord {
            kind,
            binding,
            offset,
            scalar,
            bits: self.bits(scalar)?,
        })
    }

    fn atomic_counters(&mut self) -> Result<Command> {
        let kind = BlockKind::AtomicCounters;
        if self.take("counters") {
            Ok(Command::Buffer {
                kind,
                binding: 0,
                size: self.uint()?.saturating_mul(4),
            })
        } else if self.take("counter buffer") {
            Ok(Command::Buffer {
                kind,
                binding: self.uint()?,
                size: self.uint()?.saturating_mul(4),
            })
        } else if self.take("counter") {
            let [binding, index, bits] = self.uints()?;
            Ok(Command::BufferWord {
                kind,
                binding,
                offset: index.saturating_mul(4),
                scalar: Scalar::Uint,
                bits,
            })
        } else {
            self.unknown()
        }
    }

    /// The numbers that give the size of a texture of this target.
    fn size(&mut self, target: Target) -> Result<[u32; 3]> {
        let width = self.uint()?;
        let height = if target.dimensions() > 1 {
            self.uint()?
        } else {
            1
        };
        Ok([
            width,
            height,
            if target.is_array() || target == Target::D3 {
                self.uint()?
            } else {
                1
            },
        ])
    }

    fn texture(&mut self) -> Result<Command> {
        let kind = self.word()?;
        let named_target = self.unread.last().and_then(|word| Target::named(word));
        if named_target.is_some() {
            self.word()?;
        }
        let unit = self.uint()?;
        let spec = match (kind, named_target) {
            ("rgbw", Some(target @ (Target::D1 | Target::D3))) => TextureSpec::rgbw(target, [1; 3]),
            ("rgbw", Some(target)) if target.is_array() => {
                TextureSpec::rgbw(target, self.size(target)?)
            }
            ("rgbw", None) => {
                let spec = TextureSpec::rgbw(Target::D2, self.size(Target::D2)?);
                let names_format = !self.take("GL_RGBA")
                    && self.unread.last().is_some_and(|w| w.starts_with("GL_"));
                TextureSpec {
                    format: if names_format {
                        self.keyword()?
                    } else {
                        Format::Rgba8
                    },
                    ..spec
                }
            }
            ("miptree", None) => TextureSpec::miptree(),
            ("checkerboard", None) if self.take("0") => {
                let size = self.uints()?;
                let black = self.floats()?;
                let white = self.floats()?;
                TextureSpec::quads(
                    size,
                    size.map(|side| side / 2),
                    [black, white, white, black],
                )
            }
            ("quads", None) if self.take("0") => {
                let size = self.uints()?;
                let cell = self.uints()?;
                TextureSpec::quads(
                    size,
                    cell,
                    [
                        self.floats()?,
                        self.floats()?,
                        self.floats()?,
                        self.floats()?,
                    ],
                )
            }
            ("integer", None) => {
                let size = self.uints()?;
                let [blue, alpha] = self.uints()?.map(u32::cast_signed);
                TextureSpec::integers(self.keyword()?, size, blue, alpha)
            }
            ("storage", None) => {
                let target = self.keyword()?;
                let format = self.keyword()?;
                let levels = self.uint()?;
                TextureSpec::storage(target, format, self.size(target)?, levels)
            }
            ("noise", None) => {
                let target = self.keyword()?;
                let format = self.keyword()?;
                let levels = self.uint()?;
                TextureSpec::noise(target, format, self.size(target)?, levels, self.uint()?)
            }
            _ => match kind.strip_prefix("shadow").and_then(Target::named) {
                Some(Target::Cube | Target::D3) | None => return self.unknown(),
                Some(target) => TextureSpec::depth_ramp(target, self.size(target)?),
            },
        };
        Ok(Command::Texture { unit, spec })
    }

    fn parameter(&mut self) -> Result<Parameter> {
        Ok(match self.word()? {
            "min" => Parameter::Minify(self.keyword()?),
            "mag" => Parameter::Magnify(self.keyword()?),
            "wrap_s" => Parameter::Wrap {
                axis: 0,
                mode: self.keyword()?,
            },
            "wrap_t" => Parameter::Wrap {
                axis: 1,
                mode: self.keyword()?,
            },
            "wrap_r" => Parameter::Wrap {
                axis: 2,
                mode: self.keyword()?,
            },
            "compare_func" => Parameter::Compare(self.keyword()?),
            "depth_mode" => Parameter::DepthMode(self.keyword()?),
            "lod_bias" => Parameter::LodBias(self.float()?),
            "base_level" => Parameter::BaseLevel(self.uint()?),
            "max_level" => Parameter::MaxLevel(self.uint()?),
            "border_color" => Parameter::Border(self.floats()?),
            _ => return self.unknown(),
        })
    }

    fn patch_parameter(&mut self) -> Result<PatchParameter> {
        if self.take("vertices") {
            Ok(PatchParameter::Vertices(self.uint()?))
        } else if self.take("default level outer") {
            Ok(PatchParameter::OuterLevels(self.floats()?))
        } else if self.take("default level inner") {
            Ok(PatchParameter::InnerLevels(self.floats()?))
        } else {
            self.unknown()
        }
    }

    fn draw(&mut self) -> Result<Draw> {
        let is_instanced = self.take("instanced rect ortho");
        if is_instanced || self.take("rect ortho") {
            if self.take("tex") {
                return self.unknown();
            }
            let is_patch = self.take("patch");
            let instances = if is_instanced { self.uint()? } else { 1 };
            Ok(Draw::OtherRect {
                rect: self.floats()?,
                is_ortho: true,
                is_patch,
                instances,
            })
        } else if self.take("rect patch") {
            Ok(Draw::OtherRect {
                rect: self.floats()?,
                is_ortho: false,
                is_patch: true,
                instances: 1,
            })
        } else if self.take("rect tex") {
            Ok(Draw::Rect {
                rect: self.floats()?,
                texture: Some(self.floats()?),
            })
        } else if self.take("rect") {
            Ok(Draw::Rect {
                rect: self.floats()?,
                texture: None,
            })
        } else if self.take("arrays") {
            let instanced = self.take("instanced");
            let primitive = self.keyword()?;
            let [first, count] = self.uints()?;
            Ok(Draw::Arrays {
                primitive,
                first,
                count,
                instances: if instanced { self.uint()? } else { 1 },
            })
        } else {
            self.unknown()
        }
    }

    /// `rgb` or `rgba`, then the region, then the colour.
    fn colour_probe(&mut self, region: impl FnOnce(&mut Self) -> Result<Region>) -> Result<Probe> {
        let alpha = self.take("rgba");
        if !alpha && !self.take("rgb") {
            return self.unknown();
        }
        let region = region(self)?;
        let [red, green, blue] = self.floats()?;
        Ok(Probe::Colour {
            region,
            expected: [red, green, blue, if alpha { self.float()? } else { 0.0 }],
            alpha,
        })
    }

    fn word_probe(
        &mut self,
        kind: BlockKind,
        scalar: Scalar,
        [binding, offset]: [u32; 2],
    ) -> Result<Probe> {
        let word = self.word()?;
        let (_, comparison) = Comparison::parse(word)
            .map_err(|_| Error::invalid(format!("`{word}` compares nothing")))?;
        Ok(Probe::Word {
            kind,
            binding,
            offset,
            scalar,
            comparison,
            expected: self.bits(scalar)?,
        })
    }

    fn probe(&mut self) -> Result<Probe> {
        if self.take("all") || self.take("warn all") {
            self.colour_probe(|_| Ok(Region::All))
        } else if self.take("rect") {
            self.colour_probe(|words| Ok(Region::Rect(words.uints()?)))
        } else if self.take("depth") {
            Ok(Probe::Depth {
                x: self.uint()?,
                y: self.uint()?,
                expected: self.float()?,
            })
        } else if self.take("ssbo") {
            let scalar = self.scalar()?;
            let place = self.uints()?;
            self.word_probe(BlockKind::Storage, scalar, place)
        } else if self.take("atomic counter") {
            let place = if self.take("buffer") {
                self.uints()?
            } else {
                [0, self.uint()?.saturating_mul(4)]
            };
            self.word_probe(BlockKind::AtomicCounters, Scalar::Uint, place)
        } else {
            self.colour_probe(|words| {
                Ok(Region::Pixel {
                    x: words.uint()?,
                    y: words.uint()?,
                })
            })
        }
    }

    fn relative_probe(&mut self) -> Result<Probe> {
        if self.take("rect rgba int") {
            Ok(Probe::Integers {
                rect: self.floats()?,
                expected: self.uints()?.map(u32::cast_signed),
            })
        } else if self.take("rect") {
            self.colour_probe(|words| Ok(Region::RelativeRect(words.floats()?)))
        } else {
            self.colour_probe(|words| {
                Ok(Region::RelativePixel {
                    x: words.float()?,
                    y: words.float()?,
                })
            })
        }
    }
}
