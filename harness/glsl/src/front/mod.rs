//! The GLSL front end: from the shaders of a test to a linked [`Program`].
//!
//! `glsl-lang` preprocesses and parses. One walk over the tree then checks types, evaluates constants, inlines
//! calls and emits the IR. It aims to give every valid program its meaning, not to refuse every invalid one: it does
//! not look into functions that `main` never reaches, and lets a shader use built-ins of later versions.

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
mod lower;
mod operator;
mod outline;
mod place;
mod prelude;
mod preprocess;
mod qualifier;
mod statement;
mod syntax;
mod tidy;
mod types;
mod value;

pub(crate) use self::outline::outlines;
use crate::error::{Error, Result};
use crate::program::Program;
use crate::shader_test::ShaderTest;

/// The parser and its tree recurse as deeply as the source nests, which the limit on tokens alone bounds. The pages
/// are touched only if that happens.
const STACK_SIZE: usize = 512 << 20;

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
    "GL_ARB_texture_gather",
    "GL_ARB_texture_rectangle",
    "GL_ARB_uniform_buffer_object",
    "GL_EXT_gpu_shader4",
    "GL_EXT_texture_array",
];
const ES_EXTENSIONS: &[&str] = &[
    "GL_EXT_draw_buffers",
    "GL_EXT_frag_depth",
    "GL_EXT_shader_texture_lod",
    "GL_EXT_shadow_samplers",
    "GL_OES_shader_image_atomic",
    "GL_OES_standard_derivatives",
    "GL_OES_texture_3D",
];

impl Program {
    /// Compiles and links the shaders of a test, with the macros of the extensions that the front end knows.
    pub fn compile(test: &ShaderTest) -> Result<Self> {
        Self::compile_with_extensions(test, known_extensions(test))
    }

    /// Compiles as a driver with these extensions would. Shaders choose their code by the extensions' macros, so a
    /// comparison with a driver must use that driver's list.
    pub fn compile_with_extensions(test: &ShaderTest, extensions: &[&str]) -> Result<Self> {
        on_large_stack(|| link::program(test, extensions)).map_err(|error| error.in_file(&test.name))
    }
}

fn known_extensions(test: &ShaderTest) -> &'static [&'static str] {
    if test.is_es() { ES_EXTENSIONS } else { DESKTOP_EXTENSIONS }
}

fn on_large_stack<T: Send>(work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().name("glsl".into()).stack_size(STACK_SIZE).spawn_scoped(scope, work);
        let thread = thread.map_err(|error| Error::unsupported(format!("compiling with no thread ({error})")))?;
        thread.join().unwrap_or_else(|_| Err(Error::unsupported("a shader on which the front end itself fails")))
    })
}
