//! What each instruction read and wrote, lane by lane.
//!
//! A [`Trace`] is an [`Observer`] of either core. It keeps one [`LaneTrace`] for each invocation
//! that its [`Selection`] names, and one for each run of a preamble.

use std::collections::HashMap;
use std::ops::Range;

use crate::machine::observer::{Access, Direction, Invocation, Issue, Observer};
use crate::storage::Storage;

/// A trace stops growing after this many steps and values, which take some 200 MB.
const MOST_ENTRIES: usize = 2_000_000;
const MOST_LANES: usize = u128::BITS as usize;

/// Which invocations to trace.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Selection {
    /// All of them.
    #[default]
    All,
    /// Of the fragments, only those in the quad of this pixel.
    Quad([u32; 2]),
    /// Of each shader, only the one that starts after so many others.
    Nth(usize),
}

/// One value that was read or written.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Traced {
    /// Whether it was read or written.
    pub direction: Direction,
    /// Where it lies.
    pub place: Storage,
    /// Its bits, or `None` if they are poison.
    pub value: Option<u32>,
    /// The operations of its instruction that it belongs to.
    pub operations: Range<usize>,
}

/// One run of an instruction.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Step {
    /// Its index in the program.
    pub instruction: usize,
    /// If not, other lanes ran it while this one waited, and wrote a register that all share.
    pub is_own: bool,
    /// What it read and wrote, in order.
    pub values: Vec<Traced>,
}

/// All that one invocation did.
#[derive(Clone, Debug)]
pub struct LaneTrace {
    /// Its shader's place in the report.
    pub shader: usize,
    /// How many draws and dispatches had begun.
    pub draw: usize,
    /// What it worked on.
    pub invocation: Invocation,
    /// In the order in which they ran.
    pub steps: Vec<Step>,
}

/// A lane that is being traced.
#[derive(Clone, Copy, Debug)]
struct Listener {
    lane: usize,
    /// Its place among the traces.
    trace: usize,
    /// Whether its trace has a step for the current instruction.
    has_step: bool,
}

/// The traces of some invocations.
#[derive(Clone, Debug, Default)]
pub struct Trace {
    /// In the order in which they started.
    pub lanes: Vec<LaneTrace>,
    selection: Selection,
    entries: usize,
    draw: usize,
    /// The current draw's first shader, and its fragment shader.
    bound: [usize; 2],
    /// Its control, evaluation and geometry shaders.
    between: [usize; 3],
    /// The one of them that runs.
    shader: usize,
    /// How many invocations each shader has started.
    started: HashMap<usize, usize>,
    waves: Vec<Vec<Listener>>,
    /// Those of the current instruction.
    listeners: Vec<Listener>,
    instruction: usize,
    operations: Range<usize>,
}

impl Trace {
    /// An empty trace.
    pub fn of(selection: Selection) -> Self {
        Self {
            selection,
            ..Self::default()
        }
    }

    /// Whether it was too long to be kept whole.
    pub fn is_cut(&self) -> bool {
        self.entries >= MOST_ENTRIES
    }

    /// A draw or a dispatch begins. Shaders are named by their places in the coming report.
    pub fn begin_draw(&mut self, first_stage: usize, fragment: usize) {
        self.draw += 1;
        self.bound = [first_stage, fragment];
        self.shader = first_stage;
        self.waves.clear();
    }

    /// Names the current draw's control, evaluation and geometry shaders.
    pub fn set_stages_between(&mut self, shaders: [usize; 3]) {
        self.between = shaders;
    }

    /// The run of the preamble that filled the consts of a lane.
    pub fn preamble_of(&self, lane: &LaneTrace) -> Option<&LaneTrace> {
        Some(&self.lanes[self.find_preamble(lane.draw, lane.shader)?])
    }

    fn find_preamble(&self, draw: usize, shader: usize) -> Option<usize> {
        self.lanes.iter().rposition(|lane| {
            lane.invocation == Invocation::Preamble && lane.draw == draw && lane.shader == shader
        })
    }

    fn start(&mut self, invocation: Invocation) -> usize {
        self.lanes.push(LaneTrace {
            shader: self.shader,
            draw: self.draw,
            invocation,
            steps: Vec::new(),
        });
        self.lanes.len() - 1
    }

    fn selects(&mut self, invocation: Invocation) -> bool {
        let started = self.started.entry(self.shader).or_default();
        *started += 1;
        match (self.selection, invocation) {
            (Selection::Nth(earlier), _) => *started - 1 == earlier,
            (Selection::Quad(wanted), Invocation::Fragment { pixel, .. }) => {
                pixel.map(|axis| axis / 2) == wanted.map(|axis| axis / 2)
            }
            _ => true,
        }
    }

    fn add_step(&mut self, listener: usize, is_own: bool) {
        let listener = &mut self.listeners[listener];
        listener.has_step = true;
        self.entries += 1;
        self.lanes[listener.trace].steps.push(Step {
            instruction: self.instruction,
            is_own,
            values: Vec::new(),
        });
    }
}

impl<Place: Into<Storage>> Observer<Place> for Trace {
    fn launch(&mut self, wave: usize, invocation: &dyn Fn(usize) -> Option<Invocation>) {
        let mut listeners = Vec::new();
        for lane in 0..MOST_LANES {
            let Some(invocation) = invocation(lane) else {
                continue;
            };
            self.shader = match invocation {
                Invocation::Control { .. } => self.between[0],
                Invocation::Evaluation { .. } => self.between[1],
                Invocation::Geometry { .. } => self.between[2],
                Invocation::Fragment { .. } => self.bound[1],
                _ => self.bound[0],
            };
            if self.selects(invocation) && !self.is_cut() {
                listeners.push(Listener {
                    lane,
                    trace: self.start(invocation),
                    has_step: false,
                });
            }
        }
        self.waves
            .resize(self.waves.len().max(wave + 1), Vec::new());
        self.waves[wave] = listeners;
    }

    fn issue(&mut self, issue: Issue) {
        self.instruction = issue.instruction;
        self.operations = 0..usize::MAX;
        self.listeners.clear();
        if self.is_cut() {
            return;
        }
        if !issue.is_preamble {
            self.listeners
                .extend(self.waves.get(issue.wave).into_iter().flatten());
        } else if issue.lanes != 0 {
            let known = self.find_preamble(self.draw, self.shader);
            let trace = known.unwrap_or_else(|| self.start(Invocation::Preamble));
            let lane = issue.lanes.trailing_zeros() as usize;
            self.listeners.push(Listener {
                lane,
                trace,
                has_step: false,
            });
        }
        for listener in 0..self.listeners.len() {
            if issue.lanes >> self.listeners[listener].lane & 1 != 0 {
                self.add_step(listener, true);
            }
        }
    }

    fn attribute_to(&mut self, operations: Range<usize>) {
        self.operations = operations;
    }

    fn access(&mut self, access: Access<'_, Place>) {
        let place = access.place.into();
        for index in 0..self.listeners.len() {
            let Listener {
                lane,
                trace,
                has_step,
            } = self.listeners[index];
            if access.lanes >> lane & 1 == 0 || !has_step && access.direction == Direction::Read {
                continue;
            }
            if !has_step {
                self.add_step(index, false);
            }
            if let Some(step) = self.lanes[trace].steps.last_mut() {
                self.entries += 1;
                step.values.push(Traced {
                    direction: access.direction,
                    place,
                    value: (access.value)(lane),
                    operations: self.operations.clone(),
                });
            }
        }
    }
}
