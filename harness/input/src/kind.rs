//! Tells what a file holds from its content.

use shadersim::gpu::recording::Recording;
use shadersim_glsl::{ShaderTest, Stage};

use super::content::{Content, MAX_SIZE_TO_PARSE};
use super::paths::InputPath;
use crate::log::LogKind;
use crate::{GpuRequest, Hints, Rejected, vulkan};

/// What GLSL is called when its name gives no stage that we have.
const GLSL_EXTENSIONS: [&str; 9] = [
    "glsl", "essl", "shader", "geom", "gs", "gsh", "tesc", "tese", "mesh",
];

fn is_glsl_extension(extension: &str) -> bool {
    GLSL_EXTENSIONS
        .iter()
        .any(|known| known.eq_ignore_ascii_case(extension))
}

/// What a file holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// A `.shader_test`.
    Test,
    /// One shader in GLSL.
    Glsl,
    /// A log or a dump of Mesa's.
    Log(LogKind),
    /// The jobs that `--record` saved.
    Recording,
    /// An `.rd` file.
    Capture,
    /// A Fossilize archive.
    Archive,
    /// A module of SPIR-V.
    Spirv,
    /// Any other text.
    Assembly,
    /// Any other bytes.
    MachineCode,
    /// Too large for a shader, and no log or capture.
    Oversized,
}

impl Kind {
    fn of(content: &Content) -> Self {
        if Recording::is_recording(content) {
            return Self::Recording;
        }
        if let Some(kind) = vulkan::kind_of(content) {
            return kind;
        }
        if !content.is_text() {
            return if shadersim::gpu::adreno::capture::is_capture(content) {
                Self::Capture
            } else {
                Self::MachineCode
            };
        }
        let mut fallback = Self::Assembly;
        for line in content.head(MAX_SIZE_TO_PARSE).lines() {
            let line = line.trim();
            if let Some(log) = LogKind::shown_by(line) {
                return Self::Log(log);
            } else if is_section_of_test(line) {
                return Self::Test;
            } else if line.starts_with("#version")
                || line.starts_with("void") && line.contains("main")
            {
                // A log can quote GLSL, so the search goes on.
                fallback = Self::Glsl;
            }
        }
        fallback
    }
}

fn is_section_of_test(line: &str) -> bool {
    let name = line
        .strip_prefix('[')
        .and_then(|rest| rest.strip_suffix(']'))
        .unwrap_or_default()
        .trim()
        .to_ascii_lowercase();
    name == "require" || name.ends_with(" shader") || name.ends_with(" program")
}

/// The stage of a shader that uses what only one stage has.
fn stage_shown_by(text: &str) -> Option<Stage> {
    let has = |words: &[&str]| words.iter().any(|word| text.contains(word));
    let signs = [
        (Stage::Vertex, has(&["gl_Position"])),
        (
            Stage::Fragment,
            has(&[
                "gl_FragColor",
                "gl_FragData",
                "gl_FragCoord",
                "gl_FragDepth",
                "gl_FrontFacing",
                "discard",
            ]),
        ),
        (Stage::Compute, has(&["local_size_x"])),
    ];
    let mut shown = signs.into_iter().filter(|&(_, is_shown)| is_shown);
    let is_of_other_stage = has(&["EmitVertex", "gl_in[", "gl_out[", "gl_Tess"]);
    shown
        .next()
        .filter(|_| shown.next().is_none() && !is_of_other_stage)
        .map(|(stage, _)| stage)
}

/// A file that has been read.
pub struct Input {
    /// Where it is.
    pub path: InputPath,
    /// What is in it.
    pub content: Content,
    /// What that is.
    pub kind: Kind,
}

/// GLSL, which must be compiled first.
pub struct Source {
    /// The test, or a test made of a bare shader.
    pub test: ShaderTest,
    /// The GPU that the command line or the file names.
    pub gpu: GpuRequest,
}

impl Input {
    /// Reads a file, and tells its kind.
    pub fn read(path: InputPath) -> Result<Self, Box<Rejected>> {
        let can_stream = |head: &Content| matches!(Kind::of(head), Kind::Log(_) | Kind::Archive);
        let content = Content::open(&path.path, can_stream)
            .map_err(|error| Rejected::unreadable(&path.name(), error))?;
        let extension = path
            .path
            .extension()
            .and_then(|extension| extension.to_str())
            .map(str::to_ascii_lowercase);
        let extension = extension.as_deref();
        let kind = match Kind::of(&content) {
            kind @ (Kind::Log(_) | Kind::Capture | Kind::Recording | Kind::Archive) => kind,
            _ if content.len() > MAX_SIZE_TO_PARSE => Kind::Oversized,
            // What is wrong with these is best said by the reader that the user had in mind.
            Kind::Assembly | Kind::MachineCode if extension == Some("foz") => Kind::Archive,
            Kind::Assembly | Kind::MachineCode if extension == Some("spv") => Kind::Spirv,
            Kind::Assembly | Kind::Glsl if extension == Some("shader_test") => Kind::Test,
            Kind::Assembly
                if extension.is_some_and(|it| {
                    Stage::from_extension(it).is_some() || is_glsl_extension(it)
                }) && content.text().contains("void") =>
            {
                Kind::Glsl
            }
            kind => kind,
        };
        // What comes before the damage is worth judging only where shaders come one after another.
        match &content.damage {
            _ if kind == Kind::Oversized && (path.is_named || extension == Some("shader_test")) => {
                let why = format!(
                    "it has over {} MiB, and these show no log or capture",
                    MAX_SIZE_TO_PARSE >> 20
                );
                Err(Rejected::unreadable(&path.name(), why))
            }
            Some(why) if !matches!(kind, Kind::Log(_) | Kind::Capture | Kind::Archive) => {
                Err(Rejected::unreadable(&path.name(), why))
            }
            _ => Ok(Self {
                path,
                content,
                kind,
            }),
        }
    }

    /// Rejects it.
    pub fn unreadable(&self, why: impl ToString) -> Box<Rejected> {
        Rejected::unreadable(&self.path.name(), why)
    }

    /// Rejects it for a command that takes something else.
    pub fn unexpected(&self, expected: &str) -> Box<Rejected> {
        let noun = match self.kind {
            Kind::Archive => "a Fossilize archive",
            Kind::Spirv => "SPIR-V",
            _ => return self.unreadable(format!("expected {expected}")),
        };
        self.unreadable(format!(
            "this is {noun}, which can be compiled but has no inputs to run on; only `check`, \
             `stats`, `compare`, `compile` and `disasm` take it"
        ))
    }

    /// Whether it is GLSL for us. In a folder, a program in C or a header of GLSL is not.
    pub fn is_source(&self) -> bool {
        let is_shader = || {
            let text = self.content.text();
            let is_marked = self.name_parts().any(is_glsl_extension)
                || text.trim_start().starts_with("#version");
            is_marked && text.contains("main")
        };
        self.kind == Kind::Test
            || self.kind == Kind::Glsl
                && (self.path.is_named || self.stage_in_name().is_some() || is_shader())
    }

    /// Reads a test or a bare shader.
    pub fn source(&self, hints: &Hints) -> Result<Source, Box<Rejected>> {
        let test = self.test(hints.stage)?;
        let gpu = hints.gpu.or_stated_by(self, &test);
        Ok(Source { test, gpu })
    }

    /// `stage` serves a shader whose name does not give one.
    fn test(&self, stage: Option<shadersim::Stage>) -> Result<ShaderTest, Box<Rejected>> {
        if self.holds_pipelines() {
            return Err(self.unexpected("GLSL"));
        }
        let name = self.path.name();
        let text = self.content.text();
        if self.kind == Kind::Test {
            return ShaderTest::parse(&name, &text).map_err(|error| Rejected::new(&name, &error));
        }
        let stage = self.stage_in_name().or(match stage {
            Some(shadersim::Stage::Vertex) => Some(Stage::Vertex),
            Some(shadersim::Stage::Fragment) => Some(Stage::Fragment),
            Some(shadersim::Stage::Compute) => Some(Stage::Compute),
            _ => None,
        });
        if let Some(both) = ShaderTest::from_both_stages(&name, &text) {
            return Ok(both);
        }
        let stage = stage.or_else(|| stage_shown_by(&text));
        let unknown = || {
            self.unreadable(
                "the stage of this GLSL is unknown; name it .vert, .frag or .comp, or give --stage",
            )
        };
        Ok(ShaderTest::from_shader(
            &name,
            stage.ok_or_else(unknown)?,
            &text,
        ))
    }

    /// Reads a recording.
    pub fn recording(&self) -> Result<Recording, Box<Rejected>> {
        Recording::read(&self.content).map_err(|error| self.unreadable(error))
    }

    fn stage_in_name(&self) -> Option<Stage> {
        self.name_parts().find_map(Stage::from_extension)
    }

    /// What stands between the dots of the file's name, after the first.
    pub(super) fn name_parts(&self) -> impl Iterator<Item = &str> {
        let name = self
            .path
            .path
            .file_name()
            .unwrap_or_default()
            .as_encoded_bytes();
        name.split(|&byte| byte == b'.')
            .skip(1)
            .filter_map(|part| str::from_utf8(part).ok())
    }
}
