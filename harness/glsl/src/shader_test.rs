//! piglit's `.shader_test` files, split into sections.
//!
//! This layer knows the section headers and the `[require]` lines, and keeps all else as text. So
//! it accepts sections and commands that only piglit's `shader_runner` can run.

use std::borrow::Cow;
use std::fmt;

use nom::bytes::complete::take_till;
use nom::character::complete::char;
use nom::sequence::delimited;
use nom::{IResult, Parser};

use crate::error::{Error, Location, Result};
use crate::requirement::requirement;
pub use crate::requirement::{Comparison, Requirement};
use crate::script::Size;

/// A stage that the front end compiles.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Stage {
    /// Runs once per vertex.
    Vertex,
    /// Runs once per pixel.
    Fragment,
    /// Runs once per invocation of a dispatch.
    Compute,
    /// Runs once per vertex of the patch that it makes.
    Control,
    /// Runs once per vertex that the tessellator makes.
    Evaluation,
    /// Runs once or more per primitive.
    Geometry,
}

impl Stage {
    /// All of them, in the order of the pipeline.
    pub const ALL: [Self; 6] = [
        Self::Vertex,
        Self::Control,
        Self::Evaluation,
        Self::Geometry,
        Self::Fragment,
        Self::Compute,
    ];

    /// Whether it may stand between the vertex and the fragment shader.
    pub fn is_optional(self) -> bool {
        matches!(self, Self::Control | Self::Evaluation | Self::Geometry)
    }

    /// The stage of a bare shader, from its file's extension, such as `vert`, `fs` or `COMP`.
    pub fn from_extension(extension: &str) -> Option<Self> {
        match extension.to_ascii_lowercase().as_str() {
            "vert" | "vs" | "vsh" | "vshader" | "glslv" | "vertex" => Some(Self::Vertex),
            "frag" | "fs" | "fsh" | "fshader" | "glslf" | "fragment" => Some(Self::Fragment),
            "comp" | "csh" | "glslc" | "compute" => Some(Self::Compute),
            _ => None,
        }
    }
}

impl fmt::Display for Stage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Vertex => "vertex",
            Self::Fragment => "fragment",
            Self::Compute => "compute",
            Self::Control => "tessellation control",
            Self::Evaluation => "tessellation evaluation",
            Self::Geometry => "geometry",
        })
    }
}

/// A version of GLSL, such as 1.30 or ES 3.00.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Version {
    /// As `#version` writes it: 130, 300.
    pub number: u32,
    /// Whether it is GLSL ES.
    pub es: bool,
}

impl Version {
    /// What a desktop shader with no `#version` line has.
    pub(crate) const OLDEST: Self = Self {
        number: 110,
        es: false,
    };

    /// The version of a shader's `#version` line.
    pub(crate) fn declared_in(source: &str) -> Option<Self> {
        crate::front::declared_version(source)
    }

    /// The `#version` line that selects it, without a line end.
    pub fn directive(self) -> String {
        format!(
            "#version {}{}",
            self.number,
            if self.es && self.number != 100 {
                " es"
            } else {
                ""
            }
        )
    }
}

/// What a section holds.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum SectionKind {
    /// `[require]`
    Require,
    /// `[vertex shader]`, `[tessellation control shader]` and so on
    Shader(Stage),
    /// `[vertex shader passthrough]`
    VertexPassthrough,
    /// `[vertex data]`
    VertexData,
    /// `[test]`
    Test,
    /// Any other section, by the name between its brackets.
    Other(String),
}

impl SectionKind {
    fn named(name: &str) -> Self {
        match name
            .split_whitespace()
            .collect::<Vec<_>>()
            .join(" ")
            .to_ascii_lowercase()
            .as_str()
        {
            "require" => Self::Require,
            "vertex shader" => Self::Shader(Stage::Vertex),
            "fragment shader" => Self::Shader(Stage::Fragment),
            "compute shader" => Self::Shader(Stage::Compute),
            "tessellation control shader" => Self::Shader(Stage::Control),
            "tessellation evaluation shader" => Self::Shader(Stage::Evaluation),
            "geometry shader" => Self::Shader(Stage::Geometry),
            "vertex shader passthrough" => Self::VertexPassthrough,
            "vertex data" => Self::VertexData,
            "test" => Self::Test,
            _ => Self::Other(name.to_owned()),
        }
    }
}

impl fmt::Display for SectionKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Require => f.write_str("[require]"),
            Self::Shader(stage) => write!(f, "[{stage} shader]"),
            Self::VertexPassthrough => f.write_str("[vertex shader passthrough]"),
            Self::VertexData => f.write_str("[vertex data]"),
            Self::Test => f.write_str("[test]"),
            Self::Other(name) => write!(f, "[{name}]"),
        }
    }
}

/// One section of a test.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Section {
    /// What its header says.
    pub kind: SectionKind,
    /// The lines below the header, each ending in `\n`.
    pub text: String,
    /// The line of the file at which `text` starts.
    pub first_line: u32,
}

fn header(line: &str) -> IResult<&str, &str> {
    delimited(char('['), take_till(|c| c == ']'), char(']')).parse(line)
}

const PASSTHROUGH: &str = "\
#if __VERSION__ < 130
attribute
#else
in
#endif
vec4 piglit_vertex;
void main() { gl_Position = piglit_vertex; }
";

/// The side of `shader_runner`'s window when no `SIZE` is required.
const DEFAULT_WINDOW_SIDE: u32 = 250;

/// A shader as GL would be given it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Source<'a> {
    /// Its stage.
    pub stage: Stage,
    /// Its text, with a `#version` line from `[require]` put in front if it had none.
    pub text: Cow<'a, str>,
    /// The line of the file that the first line of `text` stands for.
    pub first_line: u32,
}

/// A `.shader_test` file. Printing it gives a file that `shader_runner` reads the same way.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ShaderTest {
    /// The name that errors carry, usually the path.
    pub name: String,
    /// The text before the first section, which is a comment.
    pub preface: String,
    /// The sections, in the file's order.
    pub sections: Vec<Section>,
}

impl ShaderTest {
    /// Reads a `.shader_test`, or a bare shader if the extension of `name` is that of a stage.
    pub fn read(name: &str, text: &str) -> Result<Self> {
        match name
            .rsplit_once('.')
            .and_then(|(_, extension)| Stage::from_extension(extension))
        {
            Some(stage) => Ok(Self::from_shader(name, stage, text)),
            None => Self::parse(name, text),
        }
    }

    /// Splits the text of a `.shader_test` into sections.
    pub fn parse(name: &str, text: &str) -> Result<Self> {
        let mut test = Self {
            name: name.to_owned(),
            preface: String::new(),
            sections: Vec::new(),
        };
        for (line, number) in without_byte_order_mark(text).lines().zip(1..) {
            // `[test]` runs to the end of the file.
            let in_test = test
                .sections
                .last()
                .is_some_and(|section| section.kind == SectionKind::Test);
            let is_known = |(_, title)| !matches!(SectionKind::named(title), SectionKind::Other(_));
            let is_indented_header =
                header(line.trim()).is_ok_and(|parsed| parsed.0.is_empty() && is_known(parsed));
            if (line.starts_with('[') || is_indented_header) && !in_test {
                let unclosed = |_| {
                    Error::invalid("this section header lacks its `]`").at(Location::line(number))
                };
                let (_, title) =
                    header(line.trim_start()).map_err(|error| unclosed(error).in_file(name))?;
                let kind = SectionKind::named(title);
                test.sections.push(Section {
                    kind,
                    text: String::new(),
                    first_line: number + 1,
                });
            } else {
                let body = test
                    .sections
                    .last_mut()
                    .map_or(&mut test.preface, |section| &mut section.text);
                // Pasted commands come with tabs and no-break spaces, after which `shader_runner`
                // may not see a probe.
                if in_test {
                    body.extend(
                        line.chars()
                            .map(|letter| if letter.is_whitespace() { ' ' } else { letter }),
                    );
                } else {
                    body.push_str(line);
                }
                body.push('\n');
            }
        }
        if test.sections.is_empty() {
            let error = Error::invalid("no section, such as `[require]` or `[fragment shader]`");
            return Err(error.at(Location::line(1)).in_file(name));
        }
        Ok(test)
    }

    /// A test of one shader, which requires the version that the shader declares.
    pub fn from_shader(name: &str, stage: Stage, source: &str) -> Self {
        let text = without_byte_order_mark(source)
            .lines()
            .flat_map(|line| [line, "\n"])
            .collect();
        Self::from_shaders(name, vec![(stage, text)])
    }

    /// The lines of `[test]` that are neither blank nor comments.
    pub fn commands(&self) -> impl Iterator<Item = &str> {
        let scripts = self
            .sections
            .iter()
            .filter(|section| section.kind == SectionKind::Test);
        scripts
            .flat_map(|section| section.text.lines())
            .map(str::trim)
            .filter(|line| !line.is_empty() && !line.starts_with('#'))
    }

    /// A test of the vertex and the fragment shader that one file holds, if it holds both.
    pub fn from_both_stages(name: &str, source: &str) -> Option<Self> {
        let [vertex, fragment] = crate::stages::split(without_byte_order_mark(source))?;
        Some(Self::from_shaders(
            name,
            vec![(Stage::Vertex, vertex), (Stage::Fragment, fragment)],
        ))
    }

    fn from_shaders(name: &str, shaders: Vec<(Stage, String)>) -> Self {
        // The `#version` line is optional in GLSL ES 1.00 too.
        let is_es = || {
            shaders
                .iter()
                .any(|(stage, text)| crate::front::has_precision(*stage, text))
        };
        let declared = shaders
            .iter()
            .find_map(|(_, text)| Version::declared_in(text));
        let version = declared.or_else(|| {
            is_es().then_some(Version {
                number: 100,
                es: true,
            })
        });
        let Version { number, es } = version.unwrap_or(Version::OLDEST);
        let require = format!(
            "GLSL {}>= {}.{:02}\n",
            if es { "ES " } else { "" },
            number / 100,
            number % 100
        );
        let mut sections = vec![Section {
            kind: SectionKind::Require,
            text: require,
            first_line: 1,
        }];
        let section = |(stage, text)| Section {
            kind: SectionKind::Shader(stage),
            text,
            first_line: 1,
        };
        sections.extend(shaders.into_iter().map(section));
        Self {
            name: name.to_owned(),
            preface: String::new(),
            sections,
        }
    }

    /// The first section of a kind.
    pub fn section(&self, kind: &SectionKind) -> Option<&Section> {
        self.sections.iter().find(|section| section.kind == *kind)
    }

    /// Whether there is a `[test]` section.
    pub fn has_test(&self) -> bool {
        self.section(&SectionKind::Test).is_some()
    }

    /// The lines of `[require]`, without blank lines and `#` comments.
    pub fn requirements(&self) -> impl Iterator<Item = Requirement> {
        let sections = self
            .sections
            .iter()
            .filter(|section| section.kind == SectionKind::Require);
        sections
            .flat_map(|section| section.text.lines().map(str::trim))
            .filter(|line| !line.is_empty() && !line.starts_with('#'))
            .map(|line| {
                requirement(line).map_or_else(
                    |_| Requirement::Other(line.to_owned()),
                    |(_, parsed)| parsed,
                )
            })
    }

    /// The version of GLSL that `[require]` asks for.
    pub fn glsl_version(&self) -> Option<Version> {
        self.requirements()
            .fold(None, |found, requirement| match requirement {
                Requirement::Glsl(version) => Some(version),
                _ => found,
            })
    }

    /// Requires the GL ES that a language needs, unless the test names one. `shader_runner` does
    /// not infer it.
    pub fn require_gl_es_for(&mut self, language: Version) {
        if !language.es
            || self
                .requirements()
                .any(|requirement| matches!(requirement, Requirement::Gl { es: true, .. }))
        {
            return;
        }
        let version = if language.number == 100 {
            20
        } else {
            language.number / 10
        };
        self.require(&format!("GL ES >= {}.{}", version / 10, version % 10));
    }

    /// Puts a line at the top of `[require]`.
    pub fn require(&mut self, line: &str) {
        if let Some(require) = self
            .sections
            .iter_mut()
            .find(|section| section.kind == SectionKind::Require)
        {
            require.text.insert_str(0, &format!("{line}\n"));
        }
    }

    /// Whether its shaders are in GLSL ES.
    pub fn is_es(&self) -> bool {
        self.shaders()
            .any(|source| Version::declared_in(&source.text).is_some_and(|version| version.es))
    }

    /// The width and height of the window.
    pub fn window_size(&self) -> Size {
        let required = self
            .requirements()
            .find_map(|requirement| match requirement {
                Requirement::Size { width, height } => Some(Size { width, height }),
                _ => None,
            });
        required.unwrap_or(Size::new(DEFAULT_WINDOW_SIDE, DEFAULT_WINDOW_SIDE))
    }

    /// Its GLSL shaders, the passthrough one spelled out.
    pub fn shaders(&self) -> impl Iterator<Item = Source<'_>> {
        let version = self.glsl_version();
        self.sections.iter().filter_map(move |section| {
            let (stage, text) = match section.kind {
                SectionKind::Shader(stage) => (stage, section.text.as_str()),
                SectionKind::VertexPassthrough => (Stage::Vertex, PASSTHROUGH),
                _ => return None,
            };
            Some(match version {
                Some(version) if Version::declared_in(text).is_none() => {
                    let text = format!("{}\n{text}", version.directive()).into();
                    Source {
                        stage,
                        text,
                        first_line: section.first_line.saturating_sub(1),
                    }
                }
                _ => Source {
                    stage,
                    text: text.into(),
                    first_line: section.first_line,
                },
            })
        })
    }
}

fn without_byte_order_mark(text: &str) -> &str {
    text.strip_prefix('\u{feff}').unwrap_or(text)
}

impl fmt::Display for ShaderTest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.preface)?;
        for section in &self.sections {
            writeln!(f, "{}", section.kind)?;
            for line in section.text.lines() {
                // A bare shader may start a line with `[`, which would read as a header.
                let is_shader = matches!(section.kind, SectionKind::Shader(_));
                writeln!(
                    f,
                    "{}{line}",
                    if is_shader && line.starts_with('[') {
                        " "
                    } else {
                        ""
                    }
                )?;
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use pretty_assertions::assert_eq;

    use super::*;

    const SAMPLE: &str = "# note\n[require]\nGLSL ES >= 3.00\nGL COMPAT >= 3.2\n# why\n!GL_EXT_a\nGL_MAX_B >= 4\n\
        SIZE 8 4\nSSO ENABLED\n[vertex shader passthrough]\n[fragment program]\nx\n[test]\nfrobnicate\n[not a header\n";

    #[test]
    fn keeps_unknown_sections_and_commands_and_prints_them_back() {
        let test = ShaderTest::parse("a", &SAMPLE.replace('\n', "\r\n")).unwrap();
        assert_eq!(
            test.sections[2].kind,
            SectionKind::Other("fragment program".into())
        );
        assert_eq!((test.sections[3].first_line, test.has_test()), (14, true));
        assert_eq!(test.to_string(), SAMPLE);
    }

    #[test]
    fn reads_requirements() {
        let test = ShaderTest::parse("a", SAMPLE).unwrap();
        let expected = [
            Requirement::Glsl(Version {
                number: 300,
                es: true,
            }),
            Requirement::Gl {
                es: false,
                comparison: Comparison::GreaterEqual,
                version: 32,
            },
            Requirement::Extension {
                name: "GL_EXT_a".into(),
                present: false,
            },
            Requirement::Limit {
                name: "GL_MAX_B".into(),
                comparison: Comparison::GreaterEqual,
                value: 4,
            },
            Requirement::Size {
                width: 8,
                height: 4,
            },
            Requirement::Other("SSO ENABLED".into()),
        ];
        assert_eq!(test.requirements().collect::<Vec<_>>(), expected);
        assert!(
            test.shaders()
                .next()
                .unwrap()
                .text
                .starts_with("#version 300 es\n")
        );
    }

    #[test]
    fn a_bare_shader_requires_its_own_version() {
        let test = ShaderTest::read("a.frag", "#version 100\nfloat a\n[2];").unwrap();
        assert_eq!(
            test.to_string(),
            "[require]\nGLSL ES >= 1.00\n[fragment shader]\n#version 100\nfloat a\n [2];\n"
        );
    }

    #[test]
    fn a_shader_with_no_version_is_es_if_desktop_gl_would_see_a_precision() {
        let is_es = |text| ShaderTest::from_shader("a", Stage::Fragment, text).is_es();
        assert!(is_es("precision mediump float;") && is_es("varying lowp vec4 tint;"));
        assert!(!is_es("#ifdef GL_ES\nprecision mediump float;\n#endif") && !is_es("// highp"));
    }

    #[test]
    fn headers_and_commands_are_read_however_they_are_spaced_or_capitalised() {
        let test =
            ShaderTest::parse("a", "[Require]\n  [ TEST ] \nprobe\u{a0}all\trgb 0 0 0\n").unwrap();
        assert_eq!(test.to_string(), "[require]\n[test]\nprobe all rgb 0 0 0\n");
    }

    #[test]
    fn an_unclosed_header_names_its_line() {
        let error = ShaderTest::parse("a", "[require]\n[test\n").unwrap_err();
        assert_eq!(
            error.to_string(),
            "a:2:1: this section header lacks its `]`"
        );
    }
}
