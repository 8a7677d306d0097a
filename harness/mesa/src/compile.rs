//! Compiles and links the shaders of a test, and collects the listings that the back end prints.

use std::borrow::Cow;
use std::io::Cursor;

use shadersim::{Family, Gpu};
use shadersim_backend::{Ending, Observation};
use shadersim_glsl::shader_test::{Requirement, SectionKind};
use shadersim_glsl::{Program, ShaderTest, Stage};
use shadersim_input::log;

use crate::client::{Answer, Api, Argument, Client, Printed, Ticket, arguments, ending_of};
use crate::driver::{Driver, Target};
use crate::error::Result;
use crate::series::DriverKind;
use crate::supervisor::{Attempt, Supervisor};
use crate::{gl, prose};

const INFO_LOG_SIZE: u32 = 4096;
/// A case that is only compiled takes few addresses.
const CASES_PER_CLIENT: usize = 200;

/// The kind of context that a test asks for.
pub(crate) fn api_of(test: &ShaderTest) -> Api {
    let is_es = |requirement| match requirement {
        Requirement::Glsl(version) => version.es,
        Requirement::Gl { es, .. } => es,
        _ => false,
    };
    if test.requirements().any(is_es) {
        Api::Es
    } else {
        Api::Desktop
    }
}

/// Compiles and links a test's GLSL in the current context, and returns the program's name.
///
/// `before_link` may bind attributes and outputs. Whether the back end compiled the program shows
/// only in what the driver prints: see [`prose::of_back_end`].
pub(crate) fn link(
    client: &mut Client,
    test: &ShaderTest,
    before_link: impl FnOnce(&mut Client, u32),
) -> Answer<u32> {
    for requirement in test.requirements() {
        if let Requirement::Extension {
            name,
            present: true,
        } = requirement
            && !client.has_extension(&name)?
        {
            return Err(Ending::lacks(format!("the driver lacks {name}")).into());
        }
    }
    let program = client.ask_later("glCreateProgram", &[]);
    let create =
        |(kind, text): (u32, _)| (client.ask_later("glCreateShader", arguments![kind]), text);
    let shaders = Vec::from_iter(glsl_sources(test).map(create));
    let program = client.reply(program)?.result();
    let mut statuses = Vec::new();
    for (shader, text) in shaders {
        let shader = client.reply(shader)?.result();
        if shader == 0 {
            // What is wrong with an earlier shader goes first.
            require_success(client, statuses)?;
            return Err(Ending::lacks("the driver lacks one of these shader stages").into());
        }
        client.call(
            "glShaderSource",
            arguments![shader, 1, Argument::Indirect(text.as_bytes()), 0],
        );
        client.call("glCompileShader", arguments![shader]);
        statuses.push(Status::ask(client, "Shader", shader, gl::COMPILE_STATUS));
        client.call("glAttachShader", arguments![program, shader]);
        client.call("glDeleteShader", arguments![shader]);
    }
    if test
        .requirements()
        .any(|line| matches!(line, Requirement::Other(line) if line.starts_with("SSO ")))
    {
        client.call(
            "glProgramParameteri",
            arguments![program, gl::PROGRAM_SEPARABLE, 1],
        );
    }
    before_link(client, program);
    client.call("glLinkProgram", arguments![program]);
    statuses.push(Status::ask(client, "Program", program, gl::LINK_STATUS));
    require_success(client, statuses)?;
    Ok(program)
}

/// Whether a shader has compiled or a program has linked, once the driver has got to it.
struct Status {
    /// `Shader` or `Program`, as in the names of GL's functions.
    kind: &'static str,
    object: u32,
    ticket: Ticket,
}

impl Status {
    fn ask(client: &mut Client, kind: &'static str, object: u32, status: u32) -> Self {
        let ticket = client.ask_later(
            &format!("glGet{kind}iv"),
            arguments![object, status, Argument::Out(4)],
        );
        Self {
            kind,
            object,
            ticket,
        }
    }
}

/// Fails with the log of the first that has not succeeded.
fn require_success(client: &mut Client, statuses: Vec<Status>) -> Answer<()> {
    for status in statuses {
        if client.reply(status.ticket)?.first_output() == 0 {
            let room = Argument::Out(INFO_LOG_SIZE as usize);
            let log = client.ask(
                &format!("glGet{}InfoLog", status.kind),
                arguments![status.object, INFO_LOG_SIZE, 0, room],
            )?;
            return Err(prose::of_info_log(&log.text()).into());
        }
    }
    Ok(())
}

fn glsl_sources(test: &ShaderTest) -> impl Iterator<Item = (u32, Cow<'_, str>)> {
    test.shaders().map(|source| {
        let kind = match source.stage {
            Stage::Vertex => gl::VERTEX_SHADER,
            Stage::Control => gl::TESS_CONTROL_SHADER,
            Stage::Evaluation => gl::TESS_EVALUATION_SHADER,
            Stage::Geometry => gl::GEOMETRY_SHADER,
            Stage::Fragment => gl::FRAGMENT_SHADER,
            Stage::Compute => gl::COMPUTE_SHADER,
        };
        (kind, source.text)
    })
}

fn named_sections<'a>(
    test: &'a ShaderTest,
    names: &'a [(&str, u32)],
) -> impl Iterator<Item = (u32, &'a str)> {
    test.sections.iter().filter_map(move |section| {
        let SectionKind::Other(name) = &section.kind else {
            return None;
        };
        names
            .iter()
            .find(|(known, _)| known == name)
            .map(|&(_, kind)| (kind, section.text.as_str()))
    })
}

/// Loads the programs of a test that are written in ARB assembly.
fn load_assembly_programs(client: &mut Client, test: &ShaderTest) -> Answer<()> {
    const KINDS: [(&str, u32); 2] = [
        ("vertex program", gl::VERTEX_PROGRAM_ARB),
        ("fragment program", gl::FRAGMENT_PROGRAM_ARB),
    ];
    for (kind, text) in named_sections(test, &KINDS) {
        let program = client
            .ask("glGenProgramsARB", arguments![1, Argument::Out(4)])?
            .first_output();
        client.call("glBindProgramARB", arguments![kind, program]);
        client.call(
            "glProgramStringARB",
            arguments![kind, gl::PROGRAM_FORMAT_ASCII_ARB, text.len() as u32, text],
        );
        let log = client.ask_string("glGetString", arguments![gl::PROGRAM_ERROR_STRING_ARB])?;
        if let Some(refusal) = prose::of_assembly_log(&log) {
            return Err(refusal.into());
        }
    }
    Ok(())
}

/// Compiles one test after another, and runs nothing.
pub struct Compiler {
    driver: Driver,
    is_lima: bool,
    supervisor: Supervisor<Client>,
}

impl Compiler {
    /// A compiler that has started no process yet.
    pub fn new(driver: &Driver) -> Self {
        let is_lima =
            matches!(driver.target(), Target::Emulated(gpu) if gpu.family() == Family::Mali);
        let driver = if is_lima {
            driver.clone().with_flags("LIMA_DEBUG", "pp,precompile")
        } else if matches!(driver.target(), Target::Turnip(_)) {
            // Zink then makes a whole pipeline when it links, which no cache must answer.
            driver
                .clone()
                .with_flags("IR3_SHADER_DEBUG", "disasm")
                .with_flags("ZINK_DEBUG", "shaderdb,noopt")
                .with_variable("VK_ENABLE_PIPELINE_CACHE", "false")
        } else {
            driver.clone().with_flags("IR3_SHADER_DEBUG", "disasm")
        };
        Self {
            driver,
            is_lima,
            supervisor: Supervisor::new(CASES_PER_CLIENT),
        }
    }

    /// Compiles the variants that Mesa makes at link time. What the driver prints holds a listing
    /// of each.
    pub fn log(&mut self, test: &ShaderTest) -> Result<(Ending, Printed)> {
        let driver = self.driver.target().driver();
        let attempt = |client: &mut Client| {
            let mut ending = ending_of(compile_on(client, test, driver))?;
            let printed = client.take_printed();
            let is_in_doubt = matches!(ending, Ending::Crashed(_));
            let leaves_process_fit = matches!(ending, Ending::Finished | Ending::Refused(_));
            if ending.is_finished() {
                ending = prose::of_back_end(&printed.diagnostics).unwrap_or_default();
            }
            Ok(Attempt {
                result: (ending, printed),
                is_in_doubt,
                leaves_process_fit,
            })
        };
        self.supervisor
            .run(|| Client::start(&self.driver, None), attempt)
    }

    /// The same, with the listings read.
    pub(crate) fn compile(&mut self, gpu: Gpu, test: &ShaderTest) -> Result<Observation> {
        let whole = linkable(test, self.driver.target());
        let (ending, printed) = self.log(whole.as_ref().unwrap_or(test))?;
        let lines = if self.is_lima {
            printed.output
        } else {
            printed.diagnostics
        };

        // Mesa names the shaders that it makes for itself after their translation from TGSI.
        let mut observation = read_listings(gpu, &lines, |name, _| !name.contains("TTN"));
        // A partner and a fixed stage are no part of the test.
        if whole.is_some() || self.driver.target().driver() == DriverKind::Turnip {
            let has_fragment = test.shaders().any(|it| it.stage == Stage::Fragment);
            let has_other = test.shaders().any(|it| it.stage != Stage::Fragment);
            observation.compiled.retain(|shader| match shader.stage() {
                Some(shadersim::Stage::Fragment) => has_fragment,
                _ => has_other,
            });
        }
        if !ending.is_finished() {
            observation.ending = ending;
        }
        Ok(observation)
    }
}

/// The shaders that Mesa has listed in some lines, as far as they are wanted by name and stage.
pub(crate) fn read_listings(
    gpu: Gpu,
    lines: &[String],
    is_wanted: impl Fn(&str, Option<shadersim::Stage>) -> bool,
) -> Observation {
    let mut observation = Observation::default();
    for logged in log::read(gpu, Cursor::new(lines.join("\n") + "\n\n")) {
        match logged {
            Ok((name, shader)) if is_wanted(&name, shader.stage()) => {
                observation.compiled.push(shader);
            }
            Ok(_) => {}
            Err(error) => {
                observation.ending = Ending::Unsupported(format!("Mesa's listing, at {error}"));
            }
        }
    }
    observation
}

fn compile_on(client: &mut Client, test: &ShaderTest, driver: DriverKind) -> Answer<()> {
    client.begin_case();
    // A context of lima or Zink does not compile, and so does not print, what it has seen before.
    if driver != DriverKind::Freedreno {
        client.new_context(api_of(test))?;
    } else {
        client.use_api(api_of(test))?;
    }
    // What a new context compiles for itself is no part of the case.
    client.ask("glGetError", &[])?;
    client.begin_case();

    if glsl_sources(test).next().is_none() {
        return load_assembly_programs(client, test);
    }
    let program = link(client, test, |_, _| {})?;
    if driver == DriverKind::Turnip && !client.has_printed_listing() {
        draw_once(client, program)?;
    }
    client.call("glDeleteProgram", arguments![program]);
    Ok(())
}

/// Zink makes no pipeline at link time if a stage is fixed, or if a shader runs for each sample.
fn draw_once(client: &mut Client, program: u32) -> Answer<()> {
    let [framebuffer, buffer] = ["glGenFramebuffers", "glGenRenderbuffers"]
        .map(|function| client.ask(function, arguments![1, Argument::Out(4)]));
    let buffer = buffer?.first_output();
    client.call(
        "glBindFramebuffer",
        arguments![gl::FRAMEBUFFER, framebuffer?.first_output()],
    );
    client.call("glBindRenderbuffer", arguments![gl::RENDERBUFFER, buffer]);
    client.call(
        "glRenderbufferStorage",
        arguments![gl::RENDERBUFFER, gl::RGBA8, 1, 1],
    );
    client.call(
        "glFramebufferRenderbuffer",
        arguments![
            gl::FRAMEBUFFER,
            gl::COLOR_ATTACHMENT0,
            gl::RENDERBUFFER,
            buffer
        ],
    );
    client.call("glUseProgram", arguments![program]);
    client.call("glDrawArrays", arguments![gl::TRIANGLES, 0, 3]);
    client.ask("glFinish", &[]).map(drop)
}

/// The test with a partner for its only shader, if no stage links alone. So it is in GLSL ES, and
/// Zink makes no pipeline of one.
fn linkable(test: &ShaderTest, target: Target) -> Option<ShaderTest> {
    let is_es = test.glsl_version().is_some_and(|version| version.es);
    if !(is_es || matches!(target, Target::Turnip(_))) || test.shaders().count() != 1 {
        return None;
    }
    test.with_partner(&Program::compile(test).ok()?)
}
