//! Descriptors of samplers.

use super::pick;
use crate::Fault;
use crate::gpu::adreno::stream::Bits;
use crate::gpu::fields;
use crate::machine::Compare;
use crate::machine::texture::{Filter, Reduction, Sampler, Wrap};

/// Levels of detail have eight fractional bits.
const LOD_UNIT: f32 = 1.0 / 256.0;

/// The fields of a descriptor, wherever a generation keeps them.
struct Fields {
    /// To magnify and to minify.
    filters: [u32; 2],
    /// The filter between levels, unless only the first is read.
    mipmap: Option<u32>,
    wrap: [u32; 3],
    lod_bias: i32,
    /// The least and the greatest.
    lod_range: [u32; 2],
    reduction: u32,
    compare: u32,
    counts_texels: bool,
    has_seams: bool,
    /// One of four border colours that need no table.
    fast_border: Option<u32>,
}

impl Fields {
    fn before_a8xx(words: [u32; 3]) -> Result<Self, Fault> {
        fields::check("A6XX_TEX_SAMP", &words)?;
        let [filters, limits, extras] = words;
        Ok(Self {
            filters: [filters.bits(1..=2), filters.bits(3..=4)],
            mipmap: (!limits.bit(6)).then_some(filters.bits(0..=0)),
            wrap: [5, 8, 11].map(|low| filters.bits(low..=low + 2)),
            lod_bias: filters as i32 >> 19,
            lod_range: [limits.bits(20..=31), limits.bits(8..=19)],
            reduction: extras.bits(0..=1),
            compare: limits.bits(1..=3),
            counts_texels: limits.bit(5),
            has_seams: limits.bit(4),
            fast_border: extras.bit(4).then_some(extras.bits(2..=3)),
        })
    }

    fn on_a8xx(words: [u32; 3]) -> Result<Self, Fault> {
        fields::check("A8XX_TEX_SAMP", &words)?;
        let [filters, limits, border] = words;
        Ok(Self {
            filters: [filters.bits(2..=3), filters.bits(4..=5)],
            mipmap: (!filters.bit(1)).then_some(filters.bits(0..=0)),
            wrap: [6, 9, 12].map(|low| filters.bits(low..=low + 2)),
            lod_bias: (filters << 3) as i32 >> 19,
            lod_range: [limits.bits(12..=23), limits.bits(0..=11)],
            reduction: limits.bits(24..=25),
            compare: limits.bits(26..=28),
            counts_texels: limits.bit(31),
            has_seams: limits.bit(30),
            fast_border: border.bit(0).then_some(border.bits(1..=2)),
        })
    }
}

/// A sampler, less any border colour that lies in a table.
pub(super) fn sampler(generation: u8, words: [u32; 3]) -> Result<Sampler, Fault> {
    let fields = match generation {
        8 => Fields::on_a8xx(words)?,
        _ => Fields::before_a8xx(words)?,
    };
    // The third is anisotropic.
    let filters = [Filter::Nearest, Filter::Linear, Filter::Linear];
    let filter = |field| match filters.get(field as usize) {
        Some(&filter) => Ok(filter),
        None => Err(Fault::unsupported("a cubic filter")),
    };
    let wraps = [
        Wrap::Repeat,
        Wrap::ClampToEdge,
        Wrap::MirroredRepeat,
        Wrap::ClampToBorder,
        Wrap::MirrorClampToEdge,
    ];
    let [s, t, r] = fields.wrap.map(|field| pick(&wraps, field, "wrap mode"));
    let reductions = [Reduction::WeightedAverage, Reduction::Min, Reduction::Max];
    let [min_lod, max_lod] = fields.lod_range.map(|lod| lod as f32 * LOD_UNIT);
    let border = fields.fast_border.unwrap_or(0);
    Ok(Sampler {
        magnify: filter(fields.filters[0])?,
        minify: filter(fields.filters[1])?,
        mipmap: fields.mipmap.map(filter).transpose()?,
        reduction: pick(&reductions, fields.reduction, "reduction mode")?,
        wrap: [s?, t?, r?],
        lod_bias: fields.lod_bias as f32 * LOD_UNIT,
        min_lod,
        max_lod,
        compare: Some(Compare::from_bits(fields.compare)),
        // One bit gives red, green and blue, and one alpha.
        border: [1, 1, 1, 0].map(|bit| border.bits(bit..=bit)),
        border_fits_format: fields.fast_border.is_some(),
        normalized: !fields.counts_texels,
        seamless_cube: !fields.has_seams,
    })
}
