//! The reference interpreter: what a script's results may be on any correct compiler and GPU.
//!
//! It runs the typed IR inside a small GL of its own, and shares no code with the emulators.
//! Integers and booleans are exact. A float is the range of all the values that the target's
//! [`Model`] allows, which is a single value wherever no order of evaluation can round. What GLSL
//! or GL leave undefined is [`Range::Any`], and so is all that follows from a jump that the ranges
//! cannot decide. So a result outside its range is a fault, and a wide range only says less.
//! `docs/reference.md` states the rules and their limits.

mod coverage;
mod memory;
mod model;
mod number;
mod picture;
mod pipeline;
mod probe;
mod range;
mod resources;
mod sampler;
mod shader;

pub use self::coverage::Coverage;
use self::memory::Memory;
pub use self::model::Model;
use self::number::Lane;
use self::picture::Picture;
pub use self::pipeline::Visit;
use self::pipeline::{Plans, Stages, Target};
pub use self::range::Range;
use self::resources::Resources;
pub use self::shader::Straying;
use self::shader::{Context, Effort};
use crate::Stage;
use crate::error::{Error, Result};
use crate::ir::Scalar;
use crate::program::{BlockKind, Program};
use crate::script::Size;
use crate::script::{Capability, Command, Draw, Probe, Script, State, VertexData};

/// The most statements that a wave may run, unless [`Reference::set_step_limit`] says otherwise.
const STEP_LIMIT: u64 = 1 << 21;

/// The state of GL and of memory after some of a script's commands.
pub struct Reference<'a> {
    model: Model,
    state: State<'a>,
    vertex_data: &'a VertexData,
    plans: Plans<'a>,
    memory: Memory,
    resources: Resources,
    coverage: Coverage,
    visits: Vec<Visit>,
    effort: Effort,
}

impl<'a> Reference<'a> {
    /// The state before the first command. Of the script it takes only the window and the vertex
    /// data.
    pub fn new(program: &'a Program, script: &'a Script, model: Model) -> Result<Self> {
        let state = State::new(program, script.window)?;
        let mut memory = Memory::default();
        let mut coverage = Coverage::default();
        let resources = Resources::new(script.window, &model, &mut memory)?;
        let plans = Plans::new(program, &mut memory, &mut coverage)?;
        Ok(Self {
            model,
            state,
            vertex_data: &script.vertex_data,
            plans,
            memory,
            resources,
            coverage,
            visits: vec![
                Visit::default();
                script.window.width as usize * script.window.height as usize
            ],
            effort: Effort {
                step_limit: STEP_LIMIT,
                steps: 0.into(),
                straying: None.into(),
                undefined_channels: 0.into(),
            },
        })
    }

    /// The state after a whole script.
    pub fn run(program: &'a Program, script: &'a Script, model: Model) -> Result<Self> {
        let mut reference = Self::new(program, script, model)?;
        for step in &script.steps {
            let placed = |error: Error| Error {
                location: error.location.or(step.location),
                ..error
            };
            reference.execute(&step.command).map_err(placed)?;
        }
        Ok(reference)
    }

    /// Gives up sooner on a shader that may never end: after this many statements of the IR.
    pub fn set_step_limit(&mut self, limit: u64) {
        self.effort.step_limit = limit;
    }

    /// Leaves only the branches in its [`Coverage`], which saves time.
    pub fn ignore_choices(&mut self) {
        self.coverage.forget_choices();
    }

    /// The statements of the IR that have run, counting each once for a whole wave.
    pub fn steps(&self) -> u64 {
        self.effort.steps.get()
    }

    /// Whether every invocation so far has surely ended and stayed in bounds. If not, a GPU may
    /// fault or hang.
    pub fn is_tame(&self) -> bool {
        self.straying().is_none()
    }

    /// Why it is not tame.
    pub fn straying(&self) -> Option<Straying> {
        self.effort.straying.get()
    }

    /// The colour channels to which some fragment may have brought an undefined value, even if it
    /// was drawn over. Channel `c` of attachment `a` is bit `4 * a + c`.
    pub fn undefined_channels(&self) -> u32 {
        self.effort.undefined_channels.get()
    }

    /// The middle of `gl_Position`, or NaN, at each corner of each primitive of a draw's last
    /// instance. Nothing is rasterised, and a patch is divided as little as it can be.
    pub fn positions(&mut self, draw: &Draw, data: &VertexData) -> Result<Vec<[f32; 4]>> {
        let vertices = self.state.vertices(draw, data)?;

        let mut context = Context {
            model: &self.model,
            bindings: self.resources.bindings(&self.state, &self.model),
            memory: &mut self.memory,
            coverage: &mut self.coverage,
            effort: &self.effort,
        };
        let plans = &self.plans;
        let middle = |range| {
            if let Range::Float { low, high } = range {
                low.midpoint(high)
            } else {
                f32::NAN
            }
        };
        context.until_settled(
            plans.write_memory(),
            plans.patch_outputs(),
            Vec::new(),
            |context| {
                let mut stages = Stages::sketch(&self.state, plans, &vertices);
                let mut positions = Vec::new();
                while let Some(batch) = stages.next(context)? {
                    positions.extend(
                        batch
                            .positions()
                            .into_iter()
                            .map(|position| position.map(middle)),
                    );
                }
                Ok(positions)
            },
        )
    }

    /// Follows one command. A probe judges nothing here: see [`Self::judge`].
    pub fn execute(&mut self, command: &Command) -> Result<()> {
        self.state.apply(command)?;
        match *command {
            Command::BufferWord { offset, .. } | Command::Probe(Probe::Word { offset, .. })
                if offset % 4 != 0 =>
            {
                return Err(Error::unsupported("a word of a buffer that is not aligned"));
            }
            Command::Buffer {
                kind,
                binding,
                size,
            } => {
                let area = self.memory.allocate(size as usize / 4, Lane::Bits(0))?;
                self.resources.buffers.insert((kind, binding), area);
            }
            Command::BufferWord {
                kind,
                binding,
                offset,
                bits,
                ..
            } => {
                let area = self.resources.buffers.get(&(kind, binding));
                let word =
                    area.and_then(|&area| self.memory.area_mut(area).get_mut(offset as usize / 4));
                *word.ok_or_else(|| Error::invalid("no buffer holds this word"))? =
                    Lane::Bits(bits);
            }
            Command::Texture { ref spec, .. } => {
                let picture = Picture::new(
                    spec,
                    self.state.program.version.es,
                    &self.model,
                    &mut self.memory,
                )?;
                self.resources.pictures.push(picture);
            }
            Command::FramebufferTextures(_)
            | Command::FramebufferSlice { .. }
            | Command::FramebufferWindow => {
                let Size { width, height } = self.state.framebuffer_size();
                self.visits = vec![Visit::default(); width as usize * height as usize];
            }
            Command::Clear => {
                let mut target =
                    target(&self.state, &self.resources, &self.model, &mut self.visits);
                target.clear(
                    self.state.clear_colour,
                    self.state.clear_depth,
                    &mut self.memory,
                );
            }
            Command::Draw(ref draw) => self.draw(draw)?,
            Command::Compute(groups) => self.dispatch(groups)?,
            Command::Probe(Probe::Word {
                kind: kind @ BlockKind::Storage,
                binding,
                ..
            }) => {
                if let Some(&area) = self.resources.buffers.get(&(kind, binding)) {
                    self.resources.buffers.insert((kind, 0), area);
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn draw(&mut self, draw: &Draw) -> Result<()> {
        let plans = &self.plans;
        let (Some(_), Some(fragment)) = (plans.of(Stage::Vertex), plans.of(Stage::Fragment)) else {
            return Err(Error::invalid(
                "a draw needs a vertex shader and a fragment shader",
            ));
        };
        let vertices = self.state.vertices(draw, self.vertex_data)?;
        let mut target = target(&self.state, &self.resources, &self.model, &mut self.visits);
        let mut context = Context {
            model: &self.model,
            bindings: self.resources.bindings(&self.state, &self.model),
            memory: &mut self.memory,
            coverage: &mut self.coverage,
            effort: &self.effort,
        };
        // Starting again must undo the drawing too.
        let pixels = target
            .attachments
            .iter()
            .map(|attachment| attachment.picture.area)
            .chain(target.depths)
            .collect();
        context.until_settled(
            plans.write_memory(),
            plans.patch_outputs(),
            pixels,
            |context| {
                let stages = Stages::new(&self.state, plans, &vertices);
                pipeline::draw(context, &self.state, stages, fragment, &mut target)
            },
        )
    }

    fn dispatch(&mut self, groups: [u32; 3]) -> Result<()> {
        let Some(plan) = self.plans.of(Stage::Compute) else {
            return Err(Error::invalid("the test has no compute shader"));
        };
        let mut context = Context {
            model: &self.model,
            bindings: self.resources.bindings(&self.state, &self.model),
            memory: &mut self.memory,
            coverage: &mut self.coverage,
            effort: &self.effort,
        };
        context.until_settled(true, plan.shared, Vec::new(), |context| {
            pipeline::dispatch(context, plan, groups)
        })
    }

    /// The GL state.
    pub fn state(&self) -> &State<'a> {
        &self.state
    }

    /// A colour attachment of the current framebuffer: four words to a pixel, row by row from the
    /// bottom.
    pub fn colours(&self, attachment: u32) -> Option<Vec<Range>> {
        let attachment = *self
            .resources
            .attachments(&self.state)
            .get(attachment as usize)?;
        let Size { width, height } = self.state.framebuffer_size();
        let scalar = attachment.picture.format.scalar();
        let pixels = (0..height)
            .flat_map(|y| (0..width).flat_map(move |x| attachment.pixel(x, y, &self.memory)));
        Some(pixels.map(|channel| channel.range(scalar)).collect())
    }

    /// The window's depth buffer.
    pub fn depths(&self) -> Vec<Range> {
        self.memory
            .area(self.resources.depths)
            .iter()
            .map(|depth| depth.range(Scalar::Float))
            .collect()
    }

    /// The words of a storage or atomic counter buffer.
    pub fn buffer(&self, kind: BlockKind, binding: u32) -> Option<Vec<Range>> {
        let words = self
            .memory
            .area(*self.resources.buffers.get(&(kind, binding))?);
        Some(words.iter().map(|word| word.range(Scalar::Uint)).collect())
    }

    /// Level 0 of the texture on a unit, laid out as [`Self::colours`] are.
    pub fn image(&self, unit: u32) -> Option<Vec<Range>> {
        let picture = &self.resources.pictures[self.state.texture_on(unit).ok()?];
        let words = 4 * picture.size(0)?.iter().product::<u32>() as usize;
        Some(
            self.memory.area(picture.area)[..words]
                .iter()
                .map(|word| word.range(picture.format.scalar()))
                .collect(),
        )
    }

    /// What has come to each pixel of the current framebuffer.
    pub fn visits(&self) -> &[Visit] {
        &self.visits
    }

    /// The sides of branches that have run.
    pub fn coverage(&self) -> &Coverage {
        &self.coverage
    }
}

fn target<'t>(
    state: &State,
    resources: &'t Resources,
    model: &Model,
    visits: &'t mut [Visit],
) -> Target<'t> {
    let depths = state.has_depth_buffer().then_some(resources.depths);
    let size = state.framebuffer_size();
    Target {
        attachments: resources.attachments(state),
        size: [size.width, size.height],
        depths,
        depth_test: depths
            .filter(|_| state.is_enabled(Capability::DepthTest))
            .map(|_| state.depth_function),
        multiplies: state.is_enabled(Capability::SecondColour),
        visits,
        is_nominal: model.is_nominal,
    }
}

impl Context<'_> {
    /// Runs a draw or dispatch until every read that races is known to. `pixels` are put back
    /// before each new try.
    fn until_settled<T>(
        &mut self,
        writes_memory: bool,
        shared: Option<memory::Area>,
        pixels: Vec<memory::Area>,
        mut run: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let writable = self.bindings.writable().filter(|_| writes_memory);
        self.memory
            .begin(writable.chain(shared).filter(|_| !self.model.is_nominal));
        let saved = pixels
            .into_iter()
            .filter(|_| writes_memory || shared.is_some())
            .map(|area| (area, self.memory.area(area).to_vec()));
        let saved: Vec<_> = saved.collect();
        loop {
            let result = run(self);
            if self.memory.commit() || result.is_err() {
                return result;
            }
            for (area, words) in &saved {
                self.memory.area_mut(*area).copy_from_slice(words);
            }
        }
    }
}
