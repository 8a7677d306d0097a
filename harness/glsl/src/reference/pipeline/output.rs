//! The depth test, and the writing of fragments that may or may not be there.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::primitive::{Cover, EdgeKey};
use crate::ir::Scalar;
use crate::reference::memory::{Area, Memory};
use crate::reference::model::power_of_two;
use crate::reference::number::{Lane, Real};
use crate::reference::resources::Attachment;
use crate::reference::sampler::holds;
use crate::script::CompareFunction;

/// A few steps of a 24-bit depth buffer.
const DEPTH_ERROR: f64 = power_of_two(-22);

/// All that is kept at one place of the framebuffer, or all that a fragment brings.
#[derive(Clone)]
pub struct Pixel {
    /// By attachment. A fragment with none brings only a depth.
    pub colours: SmallVec<[[Lane; 4]; 1]>,
    pub depth: Lane,
    /// Whether a fragment has surely landed.
    pub is_drawn: bool,
}

/// What has come to a pixel since its framebuffer was bound or cleared.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Visit {
    /// Whether a fragment may have landed.
    pub is_possible: bool,
    /// Whether one surely has.
    pub is_sure: bool,
}

/// A pixel near an edge, before and after the first of two neighbours was drawn.
struct Contest {
    edge: EdgeKey,
    before: Pixel,
    after: Pixel,
}

/// The framebuffer of one draw or clear.
pub struct Target<'a> {
    pub attachments: Vec<Attachment<'a>>,
    pub size: [u32; 2],
    /// The depth buffer, if there is one.
    pub depths: Option<Area>,
    pub depth_test: Option<CompareFunction>,
    /// Whether a fragment multiplies the colour that is there, instead of replacing it.
    pub multiplies: bool,
    pub visits: &'a mut [Visit],
    pub is_nominal: bool,
}

/// Writes the fragments of one draw.
pub struct Writer<'t, 'a> {
    pub target: &'t mut Target<'a>,
    contests: FxHashMap<[u32; 2], Contest>,
}

impl Target<'_> {
    fn index(&self, [x, y]: [u32; 2]) -> usize {
        y as usize * self.size[0] as usize + x as usize
    }

    /// What the depth buffer keeps of a depth.
    fn stored_depth(&self, depth: Lane) -> Lane {
        let error = if self.is_nominal { 0.0 } else { DEPTH_ERROR };
        let stored = |depth: Real| match depth.clamped(0.0, 1.0) {
            depth if depth.exact().is_some_and(|depth| depth.fract() == 0.0) => depth,
            depth => Real::around(depth.middle(), depth.radius() + error).clamped(0.0, 1.0),
        };
        depth.real().map(stored).into()
    }

    pub fn clear(&mut self, colour: Option<[f32; 4]>, depth: Option<f32>, memory: &mut Memory) {
        if let Some(colour) = colour {
            self.visits.fill(Visit::default());
            for attachment in &self.attachments {
                // Clearing integers with floats is undefined.
                let is_float = attachment.picture.format.scalar() == Scalar::Float;
                let colour = if is_float {
                    attachment.picture.encode(colour.map(Lane::float))
                } else {
                    Default::default()
                };
                let places = (0..self.size[1]).flat_map(|y| (0..self.size[0]).map(move |x| (x, y)));
                for (x, y) in places {
                    attachment.set_pixel(x, y, &colour, memory);
                }
            }
        }
        if let Some((area, depth)) = self.depths.zip(depth) {
            memory
                .area_mut(area)
                .fill(self.stored_depth(Lane::float(depth)));
        }
    }

    fn load(&self, [x, y]: [u32; 2], memory: &Memory) -> Pixel {
        let index = self.index([x, y]);
        Pixel {
            colours: self
                .attachments
                .iter()
                .map(|attachment| attachment.pixel(x, y, memory))
                .collect(),
            depth: self
                .depths
                .map_or(Lane::Undefined, |area| memory.area(area)[index]),
            is_drawn: self.visits[index].is_sure,
        }
    }

    fn save(&mut self, [x, y]: [u32; 2], pixel: &Pixel, memory: &mut Memory) {
        let index = self.index([x, y]);
        for (to, colour) in self.attachments.iter().zip(&pixel.colours) {
            to.set_pixel(x, y, colour, memory);
        }
        if let Some(area) = self.depths.filter(|_| self.depth_test.is_some()) {
            memory.area_mut(area)[index] = pixel.depth;
        }
        self.visits[index].is_sure = pixel.is_drawn;
    }

    pub fn either(&self, a: &Pixel, b: &Pixel) -> Pixel {
        let colour = |(index, attachment): (usize, &Attachment)| {
            let scalar = attachment.picture.format.scalar();
            std::array::from_fn(|channel| {
                a.colours[index][channel].or(b.colours[index][channel], scalar)
            })
        };
        let colours = self.attachments.iter().enumerate().map(colour).collect();
        Pixel {
            colours,
            depth: a.depth.or(b.depth, Scalar::Float),
            is_drawn: a.is_drawn && b.is_drawn,
        }
    }

    /// The pixel once a fragment, unless it was discarded, has met the depth test.
    fn tested(&self, before: &Pixel, fragment: Option<&Pixel>) -> Pixel {
        let Some(fragment) = fragment else {
            return before.clone();
        };
        let mut fragment = fragment.clone();
        if fragment.colours.is_empty() {
            fragment = Pixel {
                depth: fragment.depth,
                ..before.clone()
            };
        } else if self.multiplies {
            // How a blend rounds is open, so only a product with white is known.
            let channels = fragment
                .colours
                .iter_mut()
                .flatten()
                .zip(before.colours.iter().flatten());
            for (channel, _) in channels.filter(|(_, stored)| **stored != Lane::float(1.0)) {
                *channel = Lane::Undefined;
            }
        }
        let Some(function) = self.depth_test else {
            return fragment;
        };
        fragment.depth = self.stored_depth(fragment.depth);
        let depth = |pixel: &Pixel| pixel.depth.real().unwrap_or(Real::between(0.0, 1.0));
        match holds(function, depth(&fragment), depth(before)) {
            Some(true) => fragment,
            Some(false) => before.clone(),
            None => self.either(before, &fragment),
        }
    }
}

impl<'t, 'a> Writer<'t, 'a> {
    pub fn new(target: &'t mut Target<'a>) -> Self {
        Self {
            target,
            contests: FxHashMap::default(),
        }
    }

    /// `fragment` is absent if it was discarded.
    pub fn write(
        &mut self,
        place: [u32; 2],
        cover: Cover,
        fragment: Option<&Pixel>,
        memory: &mut Memory,
    ) {
        let target = &mut *self.target;
        let index = target.index(place);
        target.visits[index].is_possible |= fragment.is_some();
        let contest = if self.contests.is_empty() {
            None
        } else {
            self.contests.remove(&place)
        };
        if let (Cover::Yes, None, Some(fragment), false) =
            (cover, target.depth_test, fragment, target.multiplies)
        {
            return target.save(place, fragment, memory);
        }

        let before = target.load(place, memory);
        let after = target.tested(&before, fragment);
        let pixel = match (cover, contest) {
            (Cover::Yes, _) => after,
            (Cover::AtEdge([from, to]), Some(first)) if first.edge == [to, from] => {
                target.either(&first.after, &target.tested(&first.before, fragment))
            }
            (Cover::AtEdge(edge), _) => {
                let either = target.either(&before, &after);
                self.contests.insert(
                    place,
                    Contest {
                        edge,
                        before,
                        after,
                    },
                );
                either
            }
            _ => target.either(&before, &after),
        };
        target.save(place, &pixel, memory);
    }
}
