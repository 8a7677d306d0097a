//! How one stage hands a wave of vertices to the next.
//!
//! The first stage stores its outputs in local memory, at an address that it takes from a *header*
//! in each lane, and ends with `chsh`. On a chip the same wave then runs the second stage, which
//! finds the header and the other system values where the first has left them. Here each stage has
//! waves of its own, and lane k of a primitive gets what vertex k of it left in those registers.

use crate::Fault;
use crate::gpu::adreno::state::Chain;
use crate::ir3::exec::{Component, Core, Wave};
use crate::ir3::semantics::lanes::{MAX_LANES, has_lane};

/// The lanes of a wave in the stages before the rasteriser.
pub const LANES: usize = 64;

/// The values for the registers of a [`Chain`]; `None` is poison.
type SystemValues = [Option<u32>; 3];

/// The stage that a group of vertices is for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Consumer {
    Control,
    Geometry,
}

/// The primitives whose vertices fill one wave.
pub struct Group {
    pub consumer: Consumer,
    /// The id of each primitive.
    pub ids: Vec<Option<u32>>,
    /// The vertices of each.
    pub vertices: usize,
}

/// A lane of the second stage.
#[derive(Clone, Copy)]
pub struct Lane {
    /// The place of its primitive in the group.
    pub primitive: usize,
    /// The invocation of a geometry shader.
    pub invocation: usize,
    /// The vertex that it makes.
    pub vertex: usize,
}

impl Group {
    /// The lanes that run some invocations with some vertices for each primitive, in order.
    pub fn lanes(&self, invocations: usize, vertices: usize) -> Vec<Lane> {
        let lane = |n: usize| Lane {
            primitive: n / vertices / invocations,
            invocation: n / vertices % invocations,
            vertex: n % vertices,
        };
        (0..self.ids.len() * invocations * vertices)
            .map(lane)
            .collect()
    }

    fn system_values(&self, lane: Lane) -> SystemValues {
        let Lane {
            primitive,
            invocation,
            vertex,
        } = lane;
        let own = match self.consumer {
            // From a650 on, a control shader takes its primitive from the upper field.
            Consumer::Control => vertex << 11 | primitive << 16,
            Consumer::Geometry => invocation << 11 | vertex << 16,
        };
        let header = primitive | (vertex % 32) << 6 | own;
        [
            Some(header as u32),
            Some(primitive as u32),
            self.ids[primitive],
        ]
    }

    /// Gives a wave of the first stage its system values.
    pub fn load(&self, wave: &mut Wave, chain: Chain) {
        let lanes = self.lanes(1, self.vertices).into_iter();
        load(
            wave,
            chain,
            &Vec::from_iter(lanes.map(|lane| self.system_values(lane))),
        );
    }
}

/// A group whose first stage has run.
pub struct Carried {
    pub group: Group,
    chain: Chain,
    /// What each vertex has left in the chain's registers.
    left: Vec<SystemValues>,
}

impl Carried {
    /// Takes over the last wave of the first stage.
    pub fn from_wave(core: &Core, group: Group, chain: Chain) -> Result<Self, Fault> {
        if !core.has_chained() {
            return Err(Fault::unsupported(
                "a shader that ends without `chsh` before a chained stage",
            ));
        }
        let mut left = vec![[None; 3]; group.ids.len() * group.vertices];
        let mut values = [0; MAX_LANES];
        for (place, register) in chain.registers().into_iter().enumerate() {
            let Some(register) = register else { continue };
            let poison = core.output(Component::full(register), &mut values);
            for (lane, left) in left.iter_mut().enumerate() {
                left[place] = (!has_lane(poison, lane)).then_some(values[lane]);
            }
        }
        Ok(Self { group, chain, left })
    }

    /// Gives a wave of the second stage its system values.
    pub fn load(&self, wave: &mut Wave, lanes: &[Lane]) {
        let vertices = self.group.vertices;
        let values = lanes.iter().map(|&lane| {
            if lane.invocation == 0 && lane.vertex < vertices {
                self.left[lane.primitive * vertices + lane.vertex]
            } else {
                self.group.system_values(lane)
            }
        });
        load(wave, self.chain, &Vec::from_iter(values));
    }

    /// The id of a lane's primitive, to name the lane by.
    pub fn id_of(&self, lane: &Lane) -> u32 {
        self.group.ids[lane.primitive].unwrap_or(0)
    }
}

fn load(wave: &mut Wave, chain: Chain, lanes: &[SystemValues]) {
    for (place, register) in chain.registers().into_iter().enumerate() {
        if let Some(register) = register {
            let words = Vec::from_iter(lanes.iter().map(|values| values[place]));
            wave.set_words(Component::full(register), &words);
        }
    }
}
