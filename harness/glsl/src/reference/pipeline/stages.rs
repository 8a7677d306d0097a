//! Takes a draw through the stages before the rasteriser, one batch of shapes at a time.

use std::ops::Range;
use std::rc::Rc;

use super::batch::{Batch, Form, Shape};
use super::vertex::Shaded;
use crate::error::{Error, Result};
use crate::ir::Builtin;
use crate::reference::coverage::Coverage;
use crate::reference::memory::{Area, Memory};
use crate::reference::number::Lane;
use crate::reference::shader::{Column, Context, Identity, Plan, Wave};
use crate::script::{Group, MAX_VERTICES, Primitive, State, Vertices};
use crate::{Program, Stage};

/// The most vertices or primitives in a wave.
pub const WAVE_WIDTH: usize = 256;
/// The groups of the optional stages count up from here, clear of those of fragments and vertices.
const FIRST_GROUP: u32 = 1 << 31;

/// The plan of each shader of a program.
pub struct Plans<'a>(Vec<Plan<'a>>);

impl<'a> Plans<'a> {
    pub fn new(program: &'a Program, memory: &mut Memory, coverage: &mut Coverage) -> Result<Self> {
        let plans = program
            .shaders()
            .map(|shader| Plan::new(shader, memory, coverage));
        Ok(Self(plans.collect::<Result<_>>()?))
    }

    pub fn of(&self, stage: Stage) -> Option<&Plan<'a>> {
        self.0.iter().find(|plan| plan.shader.stage == stage)
    }

    pub fn write_memory(&self) -> bool {
        self.0.iter().any(|plan| plan.writes_memory)
    }

    /// Where the invocations of a control shader share their outputs.
    pub fn patch_outputs(&self) -> Option<Area> {
        self.of(Stage::Control)?.shared
    }
}

/// A primitive or a patch that a stage is given.
pub struct Input {
    pub vertices: Group,
    /// `gl_PrimitiveID`
    pub id: u32,
}

pub struct Stages<'w> {
    pub(super) state: &'w State<'w>,
    plans: &'w Plans<'w>,
    vertices: &'w Vertices,
    /// Whether the tessellation levels are all taken to be 1.
    pub(super) is_sketch: bool,
    /// Those that have yet to start.
    instances: Range<u32>,
    /// The vertices of the current instance, and its primitives that are still to come.
    current: Option<(Rc<Shaded<'w>>, std::vec::IntoIter<Input>)>,
    groups: u32,
    /// The vertices and primitives that the optional stages have made.
    made: u64,
}

impl<'w> Stages<'w> {
    pub fn new(state: &'w State<'w>, plans: &'w Plans<'w>, vertices: &'w Vertices) -> Self {
        Self {
            state,
            plans,
            vertices,
            is_sketch: false,
            instances: 0..vertices.instances,
            current: None,
            groups: FIRST_GROUP,
            made: 0,
        }
    }

    /// For the last instance alone, with each patch divided as little as it can be.
    pub fn sketch(state: &'w State<'w>, plans: &'w Plans<'w>, vertices: &'w Vertices) -> Self {
        let last = vertices.instances.saturating_sub(1);
        Self {
            is_sketch: true,
            instances: last..last + 1,
            ..Self::new(state, plans, vertices)
        }
    }

    pub fn next(&mut self, context: &mut Context) -> Result<Option<Batch<'w>>> {
        let program = self.state.program;
        let wanted = match &program.geometry {
            _ if program.evaluation.is_some() => 1,
            Some(geometry) => WAVE_WIDTH / geometry.invocations as usize,
            None => usize::MAX,
        };
        loop {
            if let Some((shaded, inputs)) = &mut self.current
                && inputs.len() > 0
            {
                let shaded = shaded.clone();
                let inputs = Vec::from_iter(inputs.take(wanted));
                return self.batch(context, shaded, &inputs).map(Some);
            }
            let Some(instance) = self.instances.next() else {
                return Ok(None);
            };
            let shaded = self.shade_vertices(context, instance)?;
            self.current = Some((Rc::new(shaded), self.inputs().into_iter()));
        }
    }

    fn inputs(&self) -> Vec<Input> {
        let parts = if self.vertices.primitive == Primitive::Quads {
            2
        } else {
            1
        };
        let numbered = self.vertices.groups().into_iter().zip(0..);
        numbered
            .map(|(vertices, number)| Input {
                vertices,
                id: number / parts,
            })
            .collect()
    }

    fn batch(
        &mut self,
        context: &mut Context,
        shaded: Rc<Shaded<'w>>,
        inputs: &[Input],
    ) -> Result<Batch<'w>> {
        let program = self.state.program;
        if let Some(evaluation) = &program.evaluation {
            return self.tessellate(context, evaluation, &shaded, &inputs[0]);
        }
        if let Some(geometry) = &program.geometry {
            return Ok(self.emit(context, geometry, &shaded, inputs)?.0);
        }
        let topology = self.vertices.primitive.topology();
        let shape = |input: &Input| Shape {
            form: topology.map_or(Form::Anywhere, |it| Form::of(it, &input.vertices)),
            id: input.id,
        };
        Ok(Batch {
            shaded,
            shapes: inputs.iter().map(shape).collect(),
            regions: Vec::new(),
        })
    }

    pub(super) fn plan(&self, stage: Stage) -> Result<&'w Plan<'w>> {
        self.plans
            .of(stage)
            .ok_or_else(|| Error::invalid(format!("the test has no {stage} shader")))
    }

    /// Counts vertices or primitives towards the limit of a draw.
    pub(super) fn count(&mut self, more: usize) -> Result<()> {
        self.made += more as u64;
        if self.made > MAX_VERTICES {
            return Err(Error::unsupported(format!(
                "a draw whose shaders make more than {MAX_VERTICES} vertices and primitives"
            )));
        }
        Ok(())
    }

    pub(super) fn new_group(&mut self) -> u32 {
        self.groups += 1;
        self.groups
    }

    /// For invocations that share nothing.
    pub(super) fn new_identities(&mut self, count: usize) -> Vec<Identity> {
        (0..count).map(|_| Some((self.new_group(), 0))).collect()
    }

    fn shade_vertices(&self, context: &mut Context, instance: u32) -> Result<Shaded<'w>> {
        let plan = self.plan(Stage::Vertex)?;
        let vertices = self.vertices;
        let mut shaded = Shaded::new(plan);
        for (number, attributes) in vertices.attributes.chunks(WAVE_WIDTH).enumerate() {
            let first = (number * WAVE_WIDTH) as u32;
            // Counting down keeps the groups of vertices apart from those of fragments.
            let identity = |index: u32| Some((!(instance * vertices.count + first + index), 0));
            let mut wave = Wave::new(
                context,
                plan,
                (0..attributes.len() as u32).map(identity).collect(),
            );
            for (entry, attribute) in self.state.program.attributes.iter().enumerate() {
                wave.feed(attribute.variable, |element, lane| {
                    Column::from_fn(attributes.len(), |at| {
                        Lane::Bits(attributes[at][entry][element as usize][lane])
                    })
                });
            }
            wave.feed_builtin(Builtin::VertexId, |index, _| {
                Lane::Bits(vertices.first + first + index as u32)
            });
            wave.feed_builtin(Builtin::InstanceId, |_, _| Lane::Bits(instance));
            let results = wave.run()?;
            for vertex in 0..attributes.len() {
                shaded.push(results.outputs(vertex))?;
            }
        }
        Ok(shaded)
    }
}
