//! The buffers, textures, samplers and images that one shader can reach.

use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;

use crate::Fault;
use crate::gpu::adreno::decode::Tables;
use crate::ir3::exec::Descriptor;
use crate::machine::texture::{Sampler, Texture};
use crate::machine::{Buffer, Memory};

/// Resources by descriptor. Those of a command stream are decoded when a shader first names them,
/// since a table's other slots may hold anything.
#[derive(Clone, Debug, Default)]
pub struct Bindings {
    /// UBOs.
    pub uniform_buffers: FxHashMap<Descriptor, Buffer>,
    /// SSBOs.
    pub storage_buffers: FxHashMap<Descriptor, Buffer>,
    /// Textures.
    pub textures: FxHashMap<Descriptor, Texture>,
    /// Samplers. A comparison applies only to lookups that bring a reference.
    pub samplers: FxHashMap<Descriptor, Sampler>,
    /// Images, of which only the first level counts.
    pub images: FxHashMap<Descriptor, Texture>,
    tables: Option<Tables>,
}

type Decoder<T> = fn(&Tables, &Memory, Descriptor) -> Result<T, Fault>;

/// Finds a resource, decoding it on first use.
fn resolve<'a, T>(
    kind: &str,
    known: &'a mut FxHashMap<Descriptor, T>,
    decode: Decoder<T>,
    tables: Option<&Tables>,
    memory: &Memory,
    descriptor: Descriptor,
) -> Result<&'a T, Fault> {
    match (known.entry(descriptor), tables) {
        (Entry::Occupied(entry), _) => Ok(entry.into_mut()),
        (Entry::Vacant(entry), Some(tables)) => {
            Ok(entry.insert(decode(tables, memory, descriptor)?))
        }
        (Entry::Vacant(_), None) => Err(Fault::unsupported(format!(
            "{kind} {}, which is not bound",
            descriptor.index
        ))),
    }
}

impl Bindings {
    pub(crate) fn from_tables(tables: Tables) -> Self {
        Self {
            tables: Some(tables),
            ..Self::default()
        }
    }

    pub(crate) fn uniform_buffer(
        &mut self,
        memory: &Memory,
        at: Descriptor,
    ) -> Result<Buffer, Fault> {
        resolve(
            "UBO",
            &mut self.uniform_buffers,
            Tables::uniform_buffer,
            self.tables.as_ref(),
            memory,
            at,
        )
        .copied()
    }

    pub(crate) fn storage_buffer(
        &mut self,
        memory: &Memory,
        at: Descriptor,
    ) -> Result<Buffer, Fault> {
        resolve(
            "SSBO",
            &mut self.storage_buffers,
            Tables::storage_buffer,
            self.tables.as_ref(),
            memory,
            at,
        )
        .copied()
    }

    /// An SSBO that was given directly, and so has no descriptor to be read as an image.
    pub(crate) fn bare_storage_buffer(&self, at: Descriptor) -> Option<Buffer> {
        self.storage_buffers
            .get(&at)
            .copied()
            .filter(|_| self.tables.is_none())
    }

    pub(crate) fn texture(&mut self, memory: &Memory, at: Descriptor) -> Result<&Texture, Fault> {
        resolve(
            "texture",
            &mut self.textures,
            Tables::texture,
            self.tables.as_ref(),
            memory,
            at,
        )
    }

    pub(crate) fn sampler(&mut self, memory: &Memory, at: Descriptor) -> Result<Sampler, Fault> {
        resolve(
            "sampler",
            &mut self.samplers,
            Tables::sampler,
            self.tables.as_ref(),
            memory,
            at,
        )
        .copied()
    }

    pub(crate) fn image(&mut self, memory: &Memory, at: Descriptor) -> Result<&Texture, Fault> {
        resolve(
            "image",
            &mut self.images,
            Tables::image,
            self.tables.as_ref(),
            memory,
            at,
        )
    }
}
