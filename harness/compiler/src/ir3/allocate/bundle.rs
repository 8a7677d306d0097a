//! Bundles: the values that are placed as one.
//!
//! A bundle starts as a vector or a lone value. A parameter's bundle and an argument's are then
//! joined wherever their values would not meet in one register, which saves the copy on that edge.

use std::ops::Range;

use smallvec::{SmallVec, smallvec};

use crate::ir3::code::{Code, Reg};
use crate::ir3::gather::Vector;
use crate::ir3::liveness::{Liveness, Spans};

/// Joining makes no bundle longer than this, or than the longer of the two was.
const MAX_JOINED_LENGTH: usize = 4;

/// The values that share one register of a bundle.
#[derive(Clone, Debug, Default)]
pub struct Lane {
    pub values: SmallVec<[Reg; 1]>,
    pub spans: Spans,
}

impl Lane {
    fn meets(&self, other: &Self) -> bool {
        let (few, many) = if self.spans.len() < other.spans.len() {
            (self, other)
        } else {
            (other, self)
        };
        few.spans.iter().any(|span| {
            many.spans
                .get(many.place_of(span))
                .is_some_and(|next| next.start < span.end)
        })
    }

    /// The first of its spans that ends after `span` has started.
    fn place_of(&self, span: &Range<u32>) -> usize {
        self.spans
            .partition_point(|earlier| earlier.end <= span.start)
    }

    fn absorb(&mut self, mut other: Self) {
        if self.spans.len() < other.spans.len() {
            std::mem::swap(self, &mut other);
        }
        self.values.extend(other.values);
        for span in other.spans {
            self.spans.insert(self.place_of(&span), span);
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Bundle {
    /// For consecutive registers.
    pub lanes: SmallVec<[Lane; 1]>,
    pub half: bool,
    /// The source of the SFU instruction that makes it. Sharing its register saves a wait before
    /// that is reused.
    pub hint: Option<Reg>,
}

impl Bundle {
    pub fn is_vector(&self) -> bool {
        self.lanes.len() > 1
    }

    pub fn spans(&self) -> impl Iterator<Item = &Range<u32>> {
        self.lanes.iter().flat_map(|lane| &lane.spans)
    }

    /// Its first gap.
    pub fn start(&self) -> u32 {
        self.lanes
            .iter()
            .filter_map(|lane| lane.spans.first())
            .map(|span| span.start)
            .min()
            .unwrap_or(0)
    }
}

/// The bundles, in the order in which they start.
pub fn bundles(code: &Code, liveness: &Liveness, vectors: &[Vector]) -> Vec<Bundle> {
    let mut joiner = Joiner {
        bundles: Vec::new(),
        places: vec![None; code.values],
        parents: Vec::new(),
    };
    for vector in vectors {
        joiner.add(vector, liveness);
    }
    for &reg in &liveness.values {
        if joiner.places[reg.index()].is_none() {
            joiner.add(&smallvec![Some(reg)], liveness);
        }
    }
    for id in 0..code.blocks.len() {
        for (parameter, arg) in code.passed(id) {
            joiner.join(parameter, arg);
        }
    }
    for instr in code
        .instrs()
        .filter(|instr| instr.machine.opcode.category() == 4)
    {
        let (bundle, _) = joiner.find(instr.defs[0].reg);
        joiner.bundles[bundle].hint = Some(instr.uses[0].reg);
    }
    joiner.bundles.retain(|bundle| !bundle.lanes.is_empty());
    joiner.bundles.sort_by_cached_key(Bundle::start);
    joiner.bundles
}

struct Joiner {
    bundles: Vec<Bundle>,
    /// By value: the bundle that it started in, and its lane there.
    places: Vec<Option<(usize, usize)>>,
    /// By bundle: the one that has absorbed it, and the lane at which it starts there.
    parents: Vec<Option<(usize, usize)>>,
}

impl Joiner {
    fn add(&mut self, vector: &Vector, liveness: &Liveness) {
        let mut bundle = Bundle {
            lanes: smallvec![Lane::default(); vector.len()],
            ..Bundle::default()
        };
        for (lane, reg) in vector
            .iter()
            .enumerate()
            .filter_map(|(lane, &reg)| Some((lane, reg?)))
        {
            bundle.lanes[lane] = Lane {
                values: smallvec![reg],
                spans: liveness.spans[reg.index()].clone(),
            };
            bundle.half = reg.half;
            self.places[reg.index()] = Some((self.bundles.len(), lane));
        }
        self.bundles.push(bundle);
        self.parents.push(None);
    }

    fn find(&self, reg: Reg) -> (usize, usize) {
        let (mut bundle, mut lane) = self.places[reg.index()].unwrap_or_default();
        while let Some((parent, start)) = self.parents[bundle] {
            bundle = parent;
            lane += start;
        }
        (bundle, lane)
    }

    fn join(&mut self, parameter: Reg, arg: Reg) {
        // The one that reaches further left takes the other in, and else the larger, which keeps
        // `find` short.
        let mut places = [self.find(parameter), self.find(arg)];
        places.sort_by_key(|&(bundle, lane)| (lane, self.bundles[bundle].lanes[lane].values.len()));
        let [(inner, inner_lane), (outer, outer_lane)] = places;
        let start = outer_lane - inner_lane;
        let lanes = [inner, outer].map(|bundle| &self.bundles[bundle].lanes);
        let length = lanes[1].len().max(start + lanes[0].len());
        let is_too_long = length > MAX_JOINED_LENGTH.max(lanes[0].len()).max(lanes[1].len());
        if inner == outer
            || is_too_long
            || lanes[0]
                .iter()
                .zip(&lanes[1][start..])
                .any(|(a, b)| a.meets(b))
        {
            return;
        }
        let absorbed = std::mem::take(&mut self.bundles[inner].lanes);
        let lanes = &mut self.bundles[outer].lanes;
        lanes.resize(length, Lane::default());
        for (lane, other) in lanes[start..].iter_mut().zip(absorbed) {
            lane.absorb(other);
        }
        self.parents[inner] = Some((outer, start));
    }
}
