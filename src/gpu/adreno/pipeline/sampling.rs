//! A wave's texture instructions, in terms of the shared sampler.

use std::array;

use crate::Fault;
use crate::ir3::exec::{TextureOp, TextureRequest};
use crate::ir3::semantics::lanes::{Lanes, lanes_of};
use crate::machine::Memory;
use crate::machine::format::Texel;
use crate::machine::texture::{Dimensions, Lookup, Sampler, Texture, rgba8};

/// `getlod` gives levels in 256ths.
const LOD_STEPS: f32 = 256.0;

fn store(result: &mut [Lanes; 4], lane: usize, texel: Texel) {
    for (component, value) in result.iter_mut().zip(texel) {
        component[lane] = value;
    }
}

fn offsets(request: &TextureRequest<'_>, lane: usize) -> [i32; 3] {
    request
        .offsets
        .map_or([0; 3], |offsets| offsets.map(|offset| offset[lane] as i32))
}

/// `isam`, `isaml` and `isamm`.
pub fn fetch(
    memory: &Memory,
    texture: &Texture,
    request: &TextureRequest<'_>,
    [levels, samples]: [Option<&[u32]>; 2],
    result: &mut [Lanes; 4],
) -> Result<(), Fault> {
    // Mesa fetches from a cube image with the face as a third coordinate.
    let third = request.layer.or(request.r);
    for lane in lanes_of(request.lanes) {
        let coordinates = [
            request.st[0][lane],
            request.st[1][lane],
            third.map_or(0, |third| third[lane]),
        ];
        let offsets = offsets(request, lane);
        let position =
            array::from_fn(|axis| (coordinates[axis] as i32).wrapping_add(offsets[axis]));
        let texel = match samples {
            Some(samples) => texture.fetch_sample(memory, position, samples[lane])?,
            None => texture.fetch(memory, position, levels.map_or(0, |levels| levels[lane]))?,
        };
        store(result, lane, texel);
    }
    Ok(())
}

/// Every instruction that goes through a sampler.
pub fn sample(
    memory: &Memory,
    texture: &Texture,
    mut sampler: Sampler,
    request: &TextureRequest<'_>,
    result: &mut [Lanes; 4],
) -> Result<(), Fault> {
    sampler.compare = sampler.compare.filter(|_| request.reference.is_some());
    let is_filtered = !matches!(request.op, TextureOp::Gather(_) | TextureOp::Level);
    let is_plain = is_filtered && request.layer.is_none() && request.offsets.is_none();
    if is_plain && rgba8::sample(memory, texture, &sampler, request.st, result).is_some() {
        return Ok(());
    }
    if let Some(level) = texture.levels.first() {
        sampler.border = sampler.border_for(level.surface.format);
    }
    let float = |values: &[u32], lane: usize| f32::from_bits(values[lane]);
    let optional = |values: Option<&[u32]>, lane| values.map_or(0.0, |values| float(values, lane));
    let coordinates = |lane| {
        [
            float(request.st[0], lane),
            float(request.st[1], lane),
            optional(request.r, lane),
        ]
    };

    // All four lanes of a quad share the differences along its top row and its left column.
    let mut last_quad = None;
    let mut quad_lod = |lane: usize| match last_quad {
        Some((quad, lod)) if quad == lane / 4 => lod,
        _ => {
            let corners = [0, 1, 2].map(|corner| coordinates((lane & !3) + corner));
            last_quad
                .insert((lane / 4, texture.quad_lod(&sampler, corners)))
                .1
        }
    };
    let needs_lod = texture.depends_on_lod(&sampler);

    for lane in lanes_of(request.lanes) {
        let lod = match request.op {
            TextureOp::Level => quad_lod(lane),
            TextureOp::Sample { bias } if needs_lod => quad_lod(lane) + optional(bias, lane),
            TextureOp::SampleLevel(levels) => float(levels, lane),
            TextureOp::SampleGradients { ddx, ddy } if needs_lod => texture.lod(
                &sampler,
                coordinates(lane),
                [ddx, ddy].map(|change| change.map(|axis| float(axis, lane))),
            ),
            _ => 0.0,
        };
        let lookup = Lookup {
            coordinates: coordinates(lane),
            layer: optional(request.layer, lane) as u32,
            // The shader's limit applies after the sampler's bias.
            lod: request
                .min_level
                .map_or(lod, |least| lod.max(float(least, lane) - sampler.lod_bias)),
            offset: offsets(request, lane),
            reference: optional(request.reference, lane),
        };
        let texel = match request.op {
            TextureOp::Gather(component) => texture.gather(memory, &sampler, &lookup, component)?,
            TextureOp::Level => [
                texture.level_at(&sampler, lod),
                lod + sampler.lod_bias,
                0.0,
                0.0,
            ]
            .map(|level| i32::from((level * LOD_STEPS).round() as i16) as u32),
            _ => texture.sample(memory, &sampler, &lookup)?,
        };
        store(result, lane, texel);
    }
    Ok(())
}

/// `getsize`: width, height and depth at a level, and the number of layers or cubes.
pub fn size(texture: &Texture, level: u32) -> [u32; 4] {
    let Some([width, height, layers]) = texture.levels.first().map(|first| first.size()) else {
        return [0; 4];
    };
    let layers = if texture.dimensions == Dimensions::Cube {
        layers / 6
    } else {
        layers
    };
    let [width, height, depth] =
        [width, height, layers].map(|size| size.checked_shr(level).unwrap_or(0).max(1));
    [width, height, depth, layers]
}
