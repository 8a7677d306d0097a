//! The constants of EGL and GL that we use, named without their prefix.
#![allow(missing_docs)]

pub mod egl {
    pub const NONE: u32 = 0x3038;
    pub const CONTEXT_MAJOR_VERSION: u32 = 0x3098;
    pub const OPENGL_ES_API: u32 = 0x30a0;
    pub const OPENGL_API: u32 = 0x30a2;
    pub const PLATFORM_SURFACELESS_MESA: u32 = 0x31dd;
}

pub const EXTENSIONS: u32 = 0x1f03;
pub const FRAGMENT_SHADER: u32 = 0x8b30;
pub const VERTEX_SHADER: u32 = 0x8b31;
pub const COMPILE_STATUS: u32 = 0x8b81;
pub const LINK_STATUS: u32 = 0x8b82;
pub const PROGRAM_SEPARABLE: u32 = 0x8258;
pub const GEOMETRY_SHADER: u32 = 0x8dd9;
pub const TESS_EVALUATION_SHADER: u32 = 0x8e87;
pub const TESS_CONTROL_SHADER: u32 = 0x8e88;
pub const COMPUTE_SHADER: u32 = 0x91b9;
pub const VERTEX_PROGRAM_ARB: u32 = 0x8620;
pub const FRAGMENT_PROGRAM_ARB: u32 = 0x8804;
pub const PROGRAM_FORMAT_ASCII_ARB: u32 = 0x8875;
pub const PROGRAM_ERROR_STRING_ARB: u32 = 0x8874;
