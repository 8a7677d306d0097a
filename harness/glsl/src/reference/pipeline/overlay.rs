//! All that one patch may draw, as one fragment for each pixel.
//!
//! GL leaves open which triangles a patch becomes, and in which order they are drawn. So a pixel
//! gets the hull of the fragments of all the candidates.
//!
//! That a pixel is covered at all follows from one way to fill a region. If the triangles of that
//! way all face alike and one of them covers the pixel, then the region's outline winds round it.
//! Every other way has the same outline, and so covers it too.

use rustc_hash::FxHashMap;

use super::batch::{Candidate, Region};
use super::output::{Pixel, Target, Writer};
use super::primitive::{Assembled, Cover, Degenerate, Primitive};
use crate::reference::memory::Memory;
use crate::script::CompareFunction;

#[derive(Default)]
pub struct Overlay {
    cells: FxHashMap<[u32; 2], Cell>,
}

#[derive(Default)]
struct Cell {
    fragment: Option<Pixel>,
    /// By the shapes that vouch for it.
    cover: Option<Cover>,
    /// Whether some candidate may cover it and yet leave it alone.
    is_doubted: bool,
}

impl Overlay {
    pub fn add(&mut self, place: [u32; 2], fragment: &Pixel, target: &Target) {
        let cell = self.cells.entry(place).or_default();
        cell.fragment = Some(match &cell.fragment {
            Some(earlier) => target.either(earlier, fragment),
            None => fragment.clone(),
        });
    }

    /// Notes the cover of a shape for which [`vouching`] holds.
    pub fn vouch(&mut self, place: [u32; 2], cover: Cover) {
        let cell = self.cells.entry(place).or_default();
        cell.cover = Some(match (cell.cover, cover) {
            (None, _) => cover,
            (Some(Cover::Yes), _) | (_, Cover::Yes) => Cover::Yes,
            (Some(Cover::AtEdge(first)), Cover::AtEdge([from, to])) if first == [to, from] => {
                Cover::Yes
            }
            _ => Cover::Maybe,
        });
    }

    /// Notes that a candidate may be clipped or discarded there.
    pub fn doubt(&mut self, place: [u32; 2]) {
        self.cells.entry(place).or_default().is_doubted = true;
    }

    pub fn write(self, writer: &mut Writer, memory: &mut Memory) {
        for (place, cell) in self.cells {
            let Some(mut fragment) = cell.fragment else {
                continue;
            };
            // Several fragments may land on the pixel, and then each one blends.
            if writer.target.multiplies {
                fragment.colours.fill(Default::default());
            }
            let cover = match cell.cover.filter(|_| !cell.is_doubted) {
                // The patch and its neighbour may both land, and under this test the first may let
                // the second pass.
                Some(Cover::AtEdge(_))
                    if writer.target.depth_test == Some(CompareFunction::NotEqual) =>
                {
                    Cover::Maybe
                }
                cover => cover.unwrap_or(Cover::Maybe),
            };
            writer.write(place, cover, Some(&fragment), memory);
        }
    }
}

/// For each shape: whether a pixel that it covers is covered however its region is filled.
pub fn vouching(regions: &[Region], shapes: &[Assembled]) -> Vec<bool> {
    let mut vouching = vec![false; shapes.len()];
    for region in regions {
        let usual = &region.candidates[..region.usual];
        let is_sure = has_one_picture(region, shapes);
        let layers = usual.iter().map(|it| it.shapes.len()).max().unwrap_or(0);
        for layer in (0..layers).filter(|&layer| is_sure || has_one_outline(region, layer, shapes))
        {
            for shape in usual.iter().filter_map(|it| it.shapes.clone().nth(layer)) {
                vouching[shape] = true;
            }
        }
    }
    vouching
}

/// The ranges of each corner's position.
fn positions(primitive: &Primitive) -> [[[u64; 2]; 4]; 3] {
    let corners = primitive.corners.each_ref();
    corners.map(|corner| {
        corner
            .clip
            .map(|axis| [axis.low, axis.high].map(f64::to_bits))
    })
}

/// Whether one shape of each candidate is a triangle with each vertex where the others have it, and
/// the usual ones all face alike. A geometry shader may make several such layers, or none.
fn has_one_outline(region: &Region, layer: usize, shapes: &[Assembled]) -> bool {
    let mut places = FxHashMap::default();
    let mut facing = None;
    for (index, candidate) in region.candidates.iter().enumerate() {
        let is_usual = index < region.usual;
        let triangle = match shapes[candidate.shapes.clone()].get(layer) {
            Some(Ok(triangle)) if triangle.sprite.is_none() && candidate.vertices.len() == 3 => {
                triangle
            }
            // All the pixels that it may touch become unknown.
            Some(Err(Degenerate::Unknown(_))) if !is_usual && region.keeps_vertices => continue,
            _ => return false,
        };
        if is_usual && *facing.get_or_insert(triangle.is_front) != triangle.is_front {
            return false;
        }
        for (&vertex, position) in candidate.vertices.iter().zip(positions(triangle)) {
            if *places.entry(vertex).or_insert(position) != position {
                return false;
            }
        }
    }
    true
}

/// Whether all candidates become the same points or triangles.
fn has_one_picture(region: &Region, shapes: &[Assembled]) -> bool {
    let picture = |candidate: &Candidate| {
        let mut picture = Vec::new();
        for shape in shapes[candidate.shapes.clone()].iter().flatten() {
            let mut corners = positions(shape);
            corners.sort_unstable();
            let size = shape
                .sprite
                .map(|(_, size)| [size, shape.slop()].map(f64::to_bits));
            picture.push((corners, size));
        }
        picture.sort_unstable();
        picture
    };
    let mut pictures = region.candidates.iter().map(picture);
    let first = pictures.next();
    pictures.all(|other| Some(other) == first)
}
