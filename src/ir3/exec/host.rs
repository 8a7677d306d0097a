//! What a shader core asks of the rest of the GPU.
//!
//! The core knows instructions and registers. Descriptors, formats, filtering and primitives
//! belong to the [`Host`]. Every value that crosses is 32 bits wide: the core widens half sources
//! and narrows half results itself.

use super::operands::Location;
use crate::Fault;
use crate::ir3::semantics::lanes::{LaneMask, Lanes};
use crate::machine::observer::Observer;
use crate::machine::{Buffer, Memory};

/// Names a texture, sampler, UBO, SSBO or image.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Descriptor {
    /// The bindless set (`.baseN`), or `None` for the stage's own table.
    pub set: Option<u8>,
    /// The slot within the set or table.
    pub index: u32,
}

/// What a [`TextureRequest`] computes. Slices hold one value for each lane of the wave.
#[derive(Clone, Copy, Debug)]
pub enum TextureOp<'a> {
    /// `sam` and `samb`: filter at the level that the differences within each quad select.
    Sample {
        /// Floats to add to the level.
        bias: Option<&'a [u32]>,
    },
    /// `saml`: filter at these float levels.
    SampleLevel(&'a [u32]),
    /// `samgq` and `samgp0` to `samgp3`: filter at the level that these gradients select.
    SampleGradients {
        /// The change of each coordinate along x. The third is zero without `.3d`.
        ddx: [&'a [u32]; 3],
        /// The same along y.
        ddy: [&'a [u32]; 3],
    },
    /// `gather4*`: this component (0 to 3) of the four texels that a linear filter would blend.
    Gather(usize),
    /// `getlod`: the clamped and the unclamped level, as integers in 256ths.
    Level,
    /// `isam`, `isaml` and `isamm`: one unfiltered texel. Coordinates and layer are integers.
    Fetch {
        /// Integer levels; level 0 without them.
        level: Option<&'a [u32]>,
        /// The sample of a multisampled texture.
        sample: Option<&'a [u32]>,
    },
}

/// One texture operation for a whole wave. Slices hold one value for each lane of the wave.
///
/// Lanes `4n..4n+4` are a quad: top left, top right, bottom left, bottom right.
#[derive(Clone, Copy, Debug)]
pub struct TextureRequest<'a> {
    /// What to compute.
    pub op: TextureOp<'a>,
    /// The texture.
    pub texture: Descriptor,
    /// The sampler. A fetch may name one that does not exist.
    pub sampler: Descriptor,
    /// The lanes that need a result. Others hold any bits, NaN included.
    pub lanes: LaneMask,
    /// The first two coordinates, already divided by the projector. A 1D texture gets two as well.
    pub st: [&'a [u32]; 2],
    /// The third coordinate, with `.3d`: 3D and cube textures.
    pub r: Option<&'a [u32]>,
    /// The array layer, with `.a`: a float to be truncated, to which Mesa has already added a half.
    pub layer: Option<&'a [u32]>,
    /// The float to compare with, with `.s`.
    pub reference: Option<&'a [u32]>,
    /// Signed texel offsets, with `.o`. The third is zero without `.3d`.
    pub offsets: Option<[&'a [u32]; 3]>,
    /// The lowest float level to use, with `.clp`.
    pub min_level: Option<&'a [u32]>,
}

/// A question about a texture that has one answer for all lanes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TextureQuery {
    /// `getsize` of a level: width, height, depth, and the number of layers (of cubes, for a cube
    /// array).
    Size(u32),
    /// `getbuf`: the number of elements of a buffer texture, in x.
    Elements,
    /// `getinfo`: the number of levels in z and of samples in w.
    Info,
    /// `rgetpos`: where this sample of the render target lies, as floats from the pixel's centre.
    SamplePosition(u32),
    /// `rgetinfo`: the number of samples of the render target, in w.
    TargetInfo,
}

/// The GPU around a shader core.
pub trait Host {
    /// Global memory, which also holds every buffer that a descriptor names.
    fn memory(&mut self) -> &mut Memory;

    /// Hears of the cycles of each wave that ends. A fault ends the draw or dispatch.
    fn note_wave(&mut self, _cycles: u64) -> Result<(), Fault> {
        Ok(())
    }

    /// Whoever is to hear of each instruction, and of what it reads and writes.
    fn observer(&mut self) -> Option<&mut dyn Observer<Location>> {
        None
    }

    /// A word of the GPU's own that a load finds at an address outside memory.
    fn mapped_word(&mut self, _address: u64) -> Option<u32> {
        None
    }

    /// The bytes of a UBO. The core checks the bounds.
    fn uniform_buffer(&mut self, descriptor: Descriptor) -> Result<Buffer, Fault>;

    /// The bytes of an SSBO, for untyped `ldib`, `stib` and `atomic.b`, and for `isam.v`.
    /// The core checks the bounds.
    fn storage_buffer(&mut self, descriptor: Descriptor) -> Result<Buffer, Fault>;

    /// `resinfo`: the width, height and depth or layers of an image; for an SSBO, its elements in
    /// x.
    fn image_size(&mut self, descriptor: Descriptor) -> Result<[u32; 3], Fault>;

    /// Typed `ldib`: the texel at integer coordinates, unpacked; zero outside the image.
    /// Coordinates come as the shader gave them (a 1D array has its layer second), padded with
    /// zeros.
    fn image_load(&mut self, descriptor: Descriptor, at: [u32; 3]) -> Result<[u32; 4], Fault>;

    /// Typed `stib`: the components that the image's format holds, x in bit 0. It reads no others.
    fn image_components(&mut self, descriptor: Descriptor) -> Result<u8, Fault>;

    /// Typed `stib`: packs and stores a texel; nothing outside the image.
    fn image_store(
        &mut self,
        descriptor: Descriptor,
        at: [u32; 3],
        texel: [u32; 4],
    ) -> Result<(), Fault>;

    /// Typed `atomic.b`: the address of a texel; `None` outside the image.
    fn image_address(&mut self, descriptor: Descriptor, at: [u32; 3])
    -> Result<Option<u64>, Fault>;

    /// Writes four components for each of `request.lanes`: floats or integers, as the format holds.
    /// It may write any other lane too.
    fn texture(
        &mut self,
        request: &TextureRequest<'_>,
        result: &mut [Lanes; 4],
    ) -> Result<(), Fault>;

    /// Answers a query. The render target's queries ignore the descriptor.
    fn texture_query(
        &mut self,
        texture: Descriptor,
        query: TextureQuery,
    ) -> Result<[u32; 4], Fault>;

    /// `bary.f`: a scalar varying at the float barycentric coordinates `ij`, for every lane of
    /// `result`, under the location's interpolation mode. Returns the lanes whose value is poison.
    fn interpolate(
        &mut self,
        location: u32,
        ij: [&[u32]; 2],
        result: &mut [u32],
    ) -> Result<LaneMask, Fault>;

    /// `flat.b` and `ldlv`: the bits of a scalar varying at the provoking vertex, for every lane of
    /// `result`. Returns the lanes whose value is poison.
    fn flat(&mut self, location: u32, result: &mut [u32]) -> Result<LaneMask, Fault>;
}
