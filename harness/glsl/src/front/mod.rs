//! The GLSL front end: from the shaders of a test to a linked [`Program`].
//!
//! The text is preprocessed, and `glsl-lang` parses it. One walk over the tree then checks types,
//! evaluates constants, inlines calls and emits the IR. It aims to give every valid program its
//! meaning, not to refuse every invalid one: it does not look into functions that `main` never
//! reaches, and lets a shader use built-ins of later versions.

mod builder;
mod builtin;
mod call;
mod construct;
mod control;
mod declaration;
mod expression;
mod global;
mod interface;
mod layout;
mod link;
mod loose_ends;
mod lower;
mod lowered;
mod operator;
mod optional;
mod outline;
mod per_vertex;
mod place;
mod prelude;
mod preprocess;
mod qualifier;
mod specifier;
mod statement;
mod syntax;
mod tidy;
mod types;
mod value;
mod wide;

use std::{panic, thread};

pub(crate) use self::outline::outlines;
pub(crate) use self::per_vertex::MAX_PATCH_VERTICES;
pub(crate) use self::preprocess::declared_version;
use self::preprocess::{Preprocessed, preprocess};
use crate::error::{Error, ErrorKind, Location, Result};
use crate::program::Program;
use crate::shader_test::{SectionKind, ShaderTest, Source, Stage};

/// Lowering recurses up to its limit on nesting.
const LEAST_STACK: usize = 32 << 20;
/// The parser's tree may nest once for each token. The pages are touched only if it does.
const STACK_PER_TOKEN: usize = 1 << 10;

/// The extensions whose language the front end knows, for desktop GLSL and for GLSL ES.
const DESKTOP_EXTENSIONS: &[&str] = &[
    "GL_ARB_arrays_of_arrays",
    "GL_ARB_compute_shader",
    "GL_ARB_draw_buffers",
    "GL_ARB_draw_instanced",
    "GL_ARB_explicit_attrib_location",
    "GL_ARB_fragment_coord_conventions",
    "GL_ARB_gpu_shader5",
    "GL_ARB_shader_atomic_counters",
    "GL_ARB_shader_bit_encoding",
    "GL_ARB_shader_image_load_store",
    "GL_ARB_shader_storage_buffer_object",
    "GL_ARB_shader_texture_lod",
    "GL_ARB_shading_language_420pack",
    "GL_ARB_shading_language_packing",
    "GL_ARB_tessellation_shader",
    "GL_ARB_texture_gather",
    "GL_ARB_texture_rectangle",
    "GL_ARB_uniform_buffer_object",
    "GL_EXT_gpu_shader4",
    "GL_EXT_texture_array",
    "GL_MESA_shader_integer_functions",
];
const ES_EXTENSIONS: &[&str] = &[
    "GL_EXT_draw_buffers",
    "GL_EXT_frag_depth",
    "GL_EXT_geometry_point_size",
    "GL_EXT_geometry_shader",
    "GL_EXT_shader_implicit_conversions",
    "GL_EXT_shader_texture_lod",
    "GL_EXT_shadow_samplers",
    "GL_EXT_tessellation_point_size",
    "GL_EXT_tessellation_shader",
    "GL_OES_geometry_point_size",
    "GL_OES_geometry_shader",
    "GL_OES_shader_image_atomic",
    "GL_OES_standard_derivatives",
    "GL_OES_tessellation_point_size",
    "GL_OES_tessellation_shader",
    "GL_OES_texture_3D",
];

/// The front end does not offer these, but knows what they add, and refuses that by name.
const REFUSED_EXTENSIONS: &[&str] = &[
    "GL_OES_EGL_image_external",
    "GL_OES_EGL_image_external_essl3",
];

impl Program {
    /// Compiles and links the shaders of a test, with the macros of the extensions that the front
    /// end knows.
    pub fn compile(test: &ShaderTest) -> Result<Self> {
        Self::compile_with_extensions(test, known_extensions(test))
    }

    /// Compiles as a driver with these extensions would. Shaders choose their code by the
    /// extensions' macros, so a comparison with a driver must use that driver's list.
    pub fn compile_with_extensions(test: &ShaderTest, extensions: &[&str]) -> Result<Self> {
        with_preprocessed(test, extensions, link::program)
            .map_err(|error| error.in_file(&test.name))
    }
}

/// Whether a shader with no `#version` line has precision qualifiers, which GLSL ES 1.00 has and
/// GLSL 1.10 lacks.
pub(crate) fn has_precision(stage: Stage, text: &str) -> bool {
    let words = preprocess(
        &Source {
            stage,
            text: text.into(),
            first_line: 1,
        },
        &[],
    )
    .map(|output| output.words);
    words.is_ok_and(|words| {
        words
            .iter()
            .any(|word| matches!(word.text.as_str(), "lowp" | "mediump" | "highp"))
    })
}

fn known_extensions(test: &ShaderTest) -> &'static [&'static str] {
    if test.is_es() {
        ES_EXTENSIONS
    } else {
        DESKTOP_EXTENSIONS
    }
}

/// Gives `work` each shader's stage and tokens, on a stack that is large enough for them.
fn with_preprocessed<T: Send>(
    test: &ShaderTest,
    extensions: &[&str],
    work: impl FnOnce(Vec<(Stage, Preprocessed)>) -> Result<T> + Send,
) -> Result<T> {
    let is_program = |name: &str| name.contains("shader") || name.contains("program");
    let mut sections = test.sections.iter();
    if let Some(section) =
        sections.find(|it| matches!(&it.kind, SectionKind::Other(name) if is_program(name)))
    {
        let header = Location::line(section.first_line.saturating_sub(1).max(1));
        return Err(Error::unsupported(format!("the section {}", section.kind)).at(header));
    }
    let shaders = test
        .shaders()
        .map(|source| Ok((source.stage, preprocess(&source, extensions)?)));
    let shaders = shaders.collect::<Result<Vec<_>>>()?;
    let tokens = shaders
        .iter()
        .map(|(_, text): &(_, Preprocessed)| text.words.len())
        .max()
        .unwrap_or(0);
    let enabled = shaders.iter().flat_map(|(_, text)| &text.enabled);
    let is_known =
        |name: &str| known_extensions(test).contains(&name) || REFUSED_EXTENSIONS.contains(&name);
    let unknown = enabled.filter(|name| !is_known(name)).min().cloned();
    let result = on_stack(LEAST_STACK + tokens * STACK_PER_TOKEN, || work(shaders));
    // What looks like a mistake may be the language of that extension.
    match (result, unknown) {
        (Err(mut error), Some(extension)) if error.kind == ErrorKind::Invalid => {
            error.kind = ErrorKind::Unsupported;
            error.message = format!(
                "the extension {extension}, without which: {}",
                error.message
            );
            Err(error)
        }
        (result, _) => result,
    }
}

/// Starts a thread for `work`, unless this one has so many bytes of stack left.
fn on_stack<T: Send>(size: usize, work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    if stacker::remaining_stack().is_some_and(|left| left >= size) {
        return work();
    }
    thread::scope(|scope| {
        let builder = thread::Builder::new().name("glsl".into()).stack_size(size);
        let thread = builder
            .spawn_scoped(scope, work)
            .map_err(|error| Error::unsupported(format!("compiling with no thread ({error})")))?;
        thread
            .join()
            .unwrap_or_else(|cause| panic::resume_unwind(cause))
    })
}
