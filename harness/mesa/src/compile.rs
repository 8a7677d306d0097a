//! Compiles and links the shaders of a test, and collects the listings that the back end prints.

use std::borrow::Cow;

use shadersim::Family;
use shadersim_glsl::shader_test::{Requirement, SectionKind};
use shadersim_glsl::{ShaderTest, Stage};

use crate::arguments;
use crate::client::{Answer, Api, Argument, Client, Interruption, Printed};
use crate::driver::{Driver, Target};
use crate::error::Result;
use crate::gl;
use crate::refusal::Refusal;
use crate::session::Stop;

const INFO_LOG_SIZE: u32 = 4096;
/// lima's shim never reuses an address, so a client cannot live for ever.
const CASES_PER_CLIENT: usize = 200;

/// The kind of context that a test asks for.
pub fn api_of(test: &ShaderTest) -> Api {
    let is_es = |requirement| match requirement {
        Requirement::Glsl(version) => version.es,
        Requirement::Gl { es, .. } => es,
        _ => false,
    };
    if test.requirements().any(is_es) { Api::Es } else { Api::Desktop }
}

/// Compiles and links a test's GLSL in the current context, and returns the program's name.
///
/// `before_link` may bind attributes and outputs. Whether the back end compiled the program shows only in
/// what the driver prints: see [`Refusal::of_back_end`].
pub fn link(
    client: &mut Client,
    test: &ShaderTest,
    before_link: impl FnOnce(&mut Client, u32),
) -> Answer<std::result::Result<u32, Refusal>> {
    for requirement in test.requirements() {
        if let Requirement::Extension { name, present: true } = requirement
            && !client.has_extension(&name)?
        {
            return Ok(Err(Refusal::Lacks(format!("the driver lacks {name}"))));
        }
    }
    let program = client.ask("glCreateProgram", &[])?.result();
    for (kind, text) in glsl_sources(test) {
        let shader = client.ask("glCreateShader", arguments![kind])?.result();
        if shader == 0 {
            return Ok(Err(Refusal::Lacks("the driver lacks one of these shader stages".to_owned())));
        }
        client.call("glShaderSource", arguments![shader, 1, Argument::Indirect(text.as_bytes()), 0]);
        client.call("glCompileShader", arguments![shader]);
        if let Some(refusal) = refusal(client, "Shader", shader, gl::COMPILE_STATUS)? {
            return Ok(Err(refusal));
        }
        client.call("glAttachShader", arguments![program, shader]);
        client.call("glDeleteShader", arguments![shader]);
    }
    if test.requirements().any(|line| matches!(line, Requirement::Other(line) if line.starts_with("SSO "))) {
        client.call("glProgramParameteri", arguments![program, gl::PROGRAM_SEPARABLE, 1]);
    }
    before_link(client, program);
    client.call("glLinkProgram", arguments![program]);
    Ok(refusal(client, "Program", program, gl::LINK_STATUS)?.map_or(Ok(program), Err))
}

fn refusal(client: &mut Client, kind: &str, object: u32, status: u32) -> Answer<Option<Refusal>> {
    if client.ask(&format!("glGet{kind}iv"), arguments![object, status, Argument::Out(4)])?.first_output() != 0 {
        return Ok(None);
    }
    let room = Argument::Out(INFO_LOG_SIZE as usize);
    let log = client.ask(&format!("glGet{kind}InfoLog"), arguments![object, INFO_LOG_SIZE, 0, room])?.text();
    Ok(Some(Refusal::of_info_log(&log)))
}

fn glsl_sources(test: &ShaderTest) -> impl Iterator<Item = (u32, Cow<'_, str>)> {
    let common = test.shaders().map(|source| match source.stage {
        Stage::Vertex => (gl::VERTEX_SHADER, source.text),
        Stage::Fragment => (gl::FRAGMENT_SHADER, source.text),
        Stage::Compute => (gl::COMPUTE_SHADER, source.text),
    });
    const RARE: [(&str, u32); 3] = [
        ("geometry shader", gl::GEOMETRY_SHADER),
        ("tessellation control shader", gl::TESS_CONTROL_SHADER),
        ("tessellation evaluation shader", gl::TESS_EVALUATION_SHADER),
    ];
    common.chain(named_sections(test, &RARE).map(|(kind, text)| match test.glsl_version() {
        Some(version) if !text.contains("#version") => (kind, format!("{}\n{text}", version.directive()).into()),
        _ => (kind, text.into()),
    }))
}

fn named_sections<'a>(test: &'a ShaderTest, names: &'a [(&str, u32)]) -> impl Iterator<Item = (u32, &'a str)> {
    test.sections.iter().filter_map(move |section| {
        let SectionKind::Other(name) = &section.kind else { return None };
        names.iter().find(|(known, _)| known == name).map(|&(_, kind)| (kind, section.text.as_str()))
    })
}

/// Loads the programs of a test that are written in ARB assembly.
fn load_assembly_programs(client: &mut Client, test: &ShaderTest) -> Answer<Option<Refusal>> {
    const KINDS: [(&str, u32); 2] =
        [("vertex program", gl::VERTEX_PROGRAM_ARB), ("fragment program", gl::FRAGMENT_PROGRAM_ARB)];
    for (kind, text) in named_sections(test, &KINDS) {
        let program = client.ask("glGenProgramsARB", arguments![1, Argument::Out(4)])?.first_output();
        client.call("glBindProgramARB", arguments![kind, program]);
        client.call("glProgramStringARB", arguments![kind, gl::PROGRAM_FORMAT_ASCII_ARB, text.len() as u32, text]);
        let log = client.ask_string("glGetString", arguments![gl::PROGRAM_ERROR_STRING_ARB])?;
        if log.contains("error") {
            return Ok(Some(Refusal::of_info_log(&log)));
        }
    }
    Ok(None)
}

/// What became of one test's shaders.
#[derive(Debug)]
pub struct Compiled {
    /// What the driver printed, which holds a listing of each shader that it did compile.
    pub printed: Printed,
    /// Why it did not compile them all.
    pub refusal: Option<Refusal>,
    /// Why the driver did not get to the end.
    pub stop: Option<Stop>,
}

/// Compiles one test after another, and starts Mesa anew when it has crashed.
pub struct Compiler {
    driver: Driver,
    is_lima: bool,
    client: Option<Client>,
    cases: usize,
}

impl Compiler {
    /// A compiler that has started no process yet.
    pub fn new(driver: &Driver) -> Self {
        let is_lima = matches!(driver.target(), Target::Emulated(gpu) if gpu.family() == Family::Mali);
        let (variable, flags) = if is_lima { ("LIMA_DEBUG", "pp,precompile") } else { ("IR3_SHADER_DEBUG", "disasm") };
        Self { driver: driver.clone().with_flags(variable, flags), is_lima, client: None, cases: 0 }
    }

    /// Compiles the variants that Mesa makes at link time.
    pub fn compile(&mut self, test: &ShaderTest) -> Result<Compiled> {
        self.cases += 1;
        let mut client = match self.client.take().filter(|_| !self.cases.is_multiple_of(CASES_PER_CLIENT)) {
            Some(client) => client,
            None => Client::start(&self.driver, None)?,
        };
        let outcome = self.compile_on(&mut client, test);
        let printed = client.take_printed();
        match outcome {
            Ok(refusal) => {
                self.client = Some(client);
                Ok(Compiled {
                    refusal: refusal.or_else(|| Refusal::of_back_end(&printed.diagnostics)),
                    printed,
                    stop: None,
                })
            }
            Err(Interruption::Stopped(stop)) => Ok(Compiled { printed, refusal: None, stop: Some(stop) }),
            Err(Interruption::Failed(error)) => Err(error),
        }
    }

    fn compile_on(&self, client: &mut Client, test: &ShaderTest) -> Answer<Option<Refusal>> {
        client.begin_case();
        // A lima context does not compile, and so does not print, a shader that it has seen before.
        if self.is_lima { client.new_context(api_of(test)) } else { client.use_api(api_of(test)) }?;
        // What a new context compiles for itself is no part of the case.
        client.ask("glGetError", &[])?;
        client.begin_case();
        if glsl_sources(test).next().is_none() {
            return load_assembly_programs(client, test);
        }
        let linked = link(client, test, |_, _| {})?;
        linked.iter().for_each(|&program| client.call("glDeleteProgram", arguments![program]));
        Ok(linked.err())
    }
}
