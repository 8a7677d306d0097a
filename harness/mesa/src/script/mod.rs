//! Runs a [`Script`] on the GL client as `shader_runner` would, and reads back raw results in place
//! of probing.
//!
//! The scripts of one program share a context. Switches and what `state` and `patch parameter` set
//! are taken back after each, and a script must set all else on which it depends.

mod draw;
mod fixed_function;
mod framebuffer;
mod names;
mod read;
mod texture;
mod uniform;

use std::collections::{BTreeMap, BTreeSet};

use shadersim_backend::Ending;
use shadersim_glsl::program::BlockKind;
use shadersim_glsl::script::{Capability, Command, CompareFunction, Size, State, VertexData};
use shadersim_glsl::{Program, Script, ShaderTest};

use self::framebuffer::Window;
use crate::client::{Answer, Api, Argument, Client, Halt, Ticket, arguments};
use crate::compile::{api_of, link};
use crate::gl;

impl From<shadersim_glsl::Error> for Halt {
    fn from(error: shadersim_glsl::Error) -> Self {
        Ending::Unsupported(error.message).into()
    }
}

type Result<T> = Answer<T>;

/// A command is wrong, or this driver cannot carry it out.
fn rejected(what: String) -> Halt {
    Ending::Unsupported(what).into()
}

/// A program in use in a context of its own.
pub struct Linked<'a> {
    client: &'a mut Client,
    program: &'a Program,
    gl: Objects,
    /// Those that have been queued, in order.
    checks: Vec<(Ticket, Check)>,
}

/// A call that tells whether the driver has refused something.
enum Check {
    /// `glGetError`, with what came before it.
    Error(String),
    FramebufferStatus,
}

impl Check {
    fn judge(self, answer: u32) -> Result<()> {
        Err(rejected(match (self, answer) {
            (Self::Error(_), gl::NO_ERROR)
            | (Self::FramebufferStatus, gl::FRAMEBUFFER_COMPLETE) => return Ok(()),
            (Self::Error(what), _) => {
                format!("{what}, which gives GL error {answer:#06x} on this driver")
            }
            (Self::FramebufferStatus, _) => {
                format!("a framebuffer whose status is {answer:#06x} on this driver")
            }
        }))
    }
}

/// What a context holds for its program. While the context lives, the program can run again without
/// being compiled again.
pub struct Objects {
    api: Api,
    /// GL's name for the program.
    name: u32,
    /// Each uniform and attribute that a script has named. It has no location if the linker dropped
    /// it.
    locations: BTreeMap<String, Option<u32>>,
    /// By entry of [`Program::blocks`]: the buffer of each uniform block that is active.
    uniform_buffers: Vec<Option<u32>>,
    /// The framebuffer that stands for a window of each size.
    windows: BTreeMap<Size, Window>,
    /// GL's name for the framebuffer that is bound.
    framebuffer: u32,
    /// The arrays of generic attributes that are enabled.
    enabled_arrays: Vec<u32>,
    /// The same for `gl_Vertex` and its kin, each with its texture unit.
    enabled_client_arrays: Vec<(u32, u32)>,
    /// The commands of the last script whose effect must not reach the next.
    to_undo: Vec<Command>,
    /// The names that no object has yet, by the function that gave them, and the next one last.
    spare_names: BTreeMap<&'static str, Vec<u32>>,
}

/// A script that is running, or has run and can be read.
pub struct Execution<'b, 'a> {
    linked: &'b mut Linked<'a>,
    state: State<'a>,
    window: Window,
    /// GL's name for each entry of [`State::textures`].
    textures: Vec<u32>,
    vertex_data: &'b VertexData,
    /// Whether the last draw was a rectangle.
    drew_rectangle: bool,
    /// The name and size of the buffer on each binding point.
    buffers: BTreeMap<(BlockKind, u32), (u32, u32)>,
}

impl<'a> Linked<'a> {
    /// Compiles and links a test's shaders. `program` is what the front end made of them.
    pub fn new(client: &'a mut Client, test: &ShaderTest, program: &'a Program) -> Result<Self> {
        // In a new context no result can depend on the cases that the process ran before.
        let api = api_of(test);
        client.new_context(api)?;
        let name = link(client, test, draw::bind_piglit_attributes)?;
        client.call("glUseProgram", arguments![name]);
        let gl = Objects {
            api,
            name,
            locations: BTreeMap::new(),
            uniform_buffers: Vec::new(),
            windows: BTreeMap::new(),
            framebuffer: 0,
            enabled_arrays: Vec::new(),
            enabled_client_arrays: Vec::new(),
            to_undo: Vec::new(),
            spare_names: BTreeMap::new(),
        };
        let mut linked = Self::resume(client, program, gl);
        linked.stock_names()?;
        linked.make_uniform_buffers()?;
        Ok(linked)
    }

    /// The program that the client's context still holds.
    pub fn resume(client: &'a mut Client, program: &'a Program, gl: Objects) -> Self {
        Self {
            client,
            program,
            gl,
            checks: Vec::new(),
        }
    }

    /// Gives the client back, with the program still in use.
    pub fn into_objects(self) -> Objects {
        self.gl
    }

    /// Runs all the commands of a script but its probes. If the driver refuses one, it may be a
    /// reading, the next run or [`Self::finish`] that fails.
    pub fn run<'b>(&'b mut self, script: &'b Script) -> Result<Execution<'b, 'a>> {
        let state = State::new(self.program, script.window)?;
        self.locate_all(script)?;
        self.reset_fixed_function();
        let window = self.bind_window(script.window)?;
        self.feed_attributes(&script.vertex_data)?;

        let (textures, drew_rectangle, buffers) = Default::default();
        let vertex_data = &script.vertex_data;
        let mut execution = Execution {
            linked: self,
            state,
            window,
            textures,
            vertex_data,
            drew_rectangle,
            buffers,
        };
        for command in script.commands() {
            execution.execute(command)?;
        }
        execution.linked.check_later("a command of the script");
        Ok(execution)
    }

    /// Waits for the jobs that no reading has needed, so that they do not count for a later run.
    pub fn finish(&mut self) -> Result<()> {
        let finished = self.client.ask_later("glFinish", &[]);
        self.await_checks()?;
        self.client.reply(finished).map(drop)
    }

    /// The process that it lives in.
    pub fn client(&mut self) -> &mut Client {
        self.client
    }

    /// The uniforms and attributes that scripts have named and the linker dropped.
    pub fn inactive(&self) -> BTreeSet<String> {
        self.gl
            .locations
            .iter()
            .filter(|(_, location)| location.is_none())
            .map(|(name, _)| name.clone())
            .collect()
    }

    /// Fails if GL has refused a call since the last check.
    fn check(&mut self, what: impl std::fmt::Display) -> Result<()> {
        self.check_later(what);
        self.await_checks()
    }

    /// The same, but it is [`Self::await_checks`] that fails.
    fn check_later(&mut self, what: impl std::fmt::Display) {
        let ticket = self.client.ask_later("glGetError", &[]);
        self.checks.push((ticket, Check::Error(what.to_string())));
    }

    fn await_checks(&mut self) -> Result<()> {
        for (ticket, check) in std::mem::take(&mut self.checks) {
            check.judge(self.client.reply(ticket)?.result())?;
        }
        Ok(())
    }
}

impl Execution<'_, '_> {
    fn call(&mut self, function: &str, arguments: &[Argument]) {
        self.linked.client.call(function, arguments);
    }

    fn execute(&mut self, command: &Command) -> Result<()> {
        // What the driver has refused must not be used.
        if matches!(
            command,
            Command::Clear | Command::Draw(_) | Command::Compute(_)
        ) {
            self.linked.await_checks()?;
        }
        self.state.apply(command)?;
        match *command {
            Command::Uniform {
                ref name,
                shape,
                ref data,
            } => self.linked.set_uniform(name, shape, data)?,
            Command::Buffer {
                kind,
                binding,
                size,
            } => self.make_buffer(kind, binding, size)?,
            Command::BufferWord {
                kind,
                binding,
                offset,
                bits,
                ..
            } => {
                let target = self.bind_buffer(kind, binding)?.0;
                self.call(
                    "glBufferSubData",
                    arguments![target, offset, 4, Argument::In(&bits.to_le_bytes())],
                );
            }
            Command::Texture { unit, .. } => {
                self.make_texture(unit)?;
                self.linked.check_later(format_args!("`{command}`"));
            }
            Command::TextureParameter { target, parameter } => {
                self.set_texture_parameter(target, parameter);
            }
            Command::Image { unit, format } => self.bind_image(unit, format)?,
            Command::FramebufferTextures(_)
            | Command::FramebufferSlice { .. }
            | Command::FramebufferWindow
            | Command::Enable(Capability::WindowDepth, _) => {
                self.bind_framebuffer()?;
            }
            Command::Clear => self.clear(),
            Command::Draw(ref draw) => self.draw(draw)?,
            Command::Compute([x, y, z]) => {
                self.upload_uniform_blocks();
                self.call("glMemoryBarrier", arguments![gl::ALL_BARRIER_BITS]);
                self.call("glDispatchCompute", arguments![x, y, z]);
                self.call("glMemoryBarrier", arguments![gl::ALL_BARRIER_BITS]);
            }
            _ => self.set_fixed_function_state(command),
        }
        Ok(())
    }

    fn clear(&mut self) {
        let mut planes = 0;
        if let Some([red, green, blue, alpha]) = self.state.clear_colour {
            self.call("glClearColor", arguments![red, green, blue, alpha]);
            planes |= gl::COLOR_BUFFER_BIT;
        }
        if let Some(depth) = self.state.clear_depth {
            self.call("glClearDepthf", arguments![depth]);
            planes |= gl::DEPTH_BUFFER_BIT;
        }
        self.call("glClear", arguments![planes]);
        self.linked.announce_framebuffer();
    }

    fn make_buffer(&mut self, kind: BlockKind, binding: u32, size: u32) -> Result<()> {
        let target = buffer_target(kind);
        let buffer = self.linked.generate("glGenBuffers")?;
        self.call("glBindBufferBase", arguments![target, binding, buffer]);
        self.call(
            "glBufferData",
            arguments![
                target,
                size,
                Argument::In(&vec![0; size as usize]),
                gl::DYNAMIC_DRAW
            ],
        );
        self.buffers.insert((kind, binding), (buffer, size));
        Ok(())
    }

    /// Makes the buffer on a binding point the one that calls on its target mean. Returns that
    /// target, and its size.
    fn bind_buffer(&mut self, kind: BlockKind, binding: u32) -> Result<(u32, u32)> {
        let absent = || rejected(format!("binding {binding}, which has no buffer"));
        let &(buffer, size) = self.buffers.get(&(kind, binding)).ok_or_else(absent)?;
        self.call("glBindBuffer", arguments![buffer_target(kind), buffer]);
        Ok((buffer_target(kind), size))
    }
}

fn buffer_target(kind: BlockKind) -> u32 {
    match kind {
        BlockKind::Uniform => gl::UNIFORM_BUFFER,
        BlockKind::Storage => gl::SHADER_STORAGE_BUFFER,
        BlockKind::AtomicCounters => gl::ATOMIC_COUNTER_BUFFER,
    }
}

fn comparison(function: CompareFunction) -> u32 {
    match function {
        CompareFunction::Never => gl::NEVER,
        CompareFunction::Less => gl::LESS,
        CompareFunction::Equal => gl::EQUAL,
        CompareFunction::LessEqual => gl::LEQUAL,
        CompareFunction::Greater => gl::GREATER,
        CompareFunction::NotEqual => gl::NOTEQUAL,
        CompareFunction::GreaterEqual => gl::GEQUAL,
        CompareFunction::Always => gl::ALWAYS,
    }
}

fn word_bytes(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

fn float_bytes(floats: &[f32]) -> Vec<u8> {
    floats
        .iter()
        .flat_map(|float| float.to_le_bytes())
        .collect()
}
