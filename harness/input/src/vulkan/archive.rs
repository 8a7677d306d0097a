//! The records of a Fossilize archive.
//!
//! An archive is a 16-byte mark, and then records in any order. A record is 40 hexadecimal digits
//! (24 of a tag, which gives its kind, and 16 of a hash), four 32-bit numbers (its stored size, 1
//! if it is raw or 2 for zlib, a CRC-32 of the stored bytes or 0, its unpacked size), and the
//! stored bytes.
//!
//! One pass checks every record and notes its place, which takes 16 bytes. Records are read again
//! when a pipeline needs them.

use std::fs::File;
use std::io::{self, Read};
use std::os::unix::fs::FileExt;

use byteorder::{ByteOrder, LittleEndian};
use flate2::read::ZlibDecoder;
use shadersim_backend::Ending;

use super::scan::Scan;

/// The version follows.
pub const MARK: &[u8; 15] = b"\x81FOSSILIZEDB\0\0\0";
pub const MARK_SIZE: u64 = 16;
pub const VERSIONS: [u64; 2] = [5, 6];

pub const HEADER_SIZE: usize = 56;
/// How every tag begins.
pub const TAG_START: [u8; 22] = [b'0'; 22];
const RAW: u32 = 1;
const ZLIB: u32 = 2;
/// The most that a record may unpack to.
const MAX_RECORD_SIZE: u32 = 32 << 20;

/// The kinds of record, in the order of their numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Tag {
    Application,
    Sampler,
    SetLayout,
    PipelineLayout,
    Module,
    RenderPass,
    GraphicsPipeline,
    ComputePipeline,
    RayTracingPipeline = 9,
}

impl Tag {
    pub const PIPELINES: [Self; 3] = [
        Self::GraphicsPipeline,
        Self::ComputePipeline,
        Self::RayTracingPipeline,
    ];
}

const TAG_COUNT: usize = 11;
/// These only say which application a record is from, and how Steam files the archive.
const UNNEEDED_TAGS: [usize; 2] = [8, 10];

pub struct Header {
    pub tag: usize,
    pub hash: u64,
    pub stored_size: u32,
    pub is_packed: bool,
    pub checksum: u32,
    size: u32,
}

impl Header {
    pub fn parse(bytes: &[u8; HEADER_SIZE]) -> Option<Self> {
        let (name, numbers) = bytes.split_at(40);
        let digits = name.strip_prefix(&TAG_START)?;
        let (tag, hash) = str::from_utf8(digits).ok()?.split_at_checked(2)?;
        let [stored_size, format, checksum, size] =
            [0, 4, 8, 12].map(|place| LittleEndian::read_u32(&numbers[place..]));
        let is_sound = format == ZLIB || format == RAW && size == stored_size;
        is_sound.then_some(Self {
            tag: usize::from_str_radix(tag, 16).ok()?,
            hash: u64::from_str_radix(hash, 16).ok()?,
            stored_size,
            is_packed: format == ZLIB,
            checksum,
            size,
        })
    }
}

/// An archive whose records can be read from any thread.
pub struct Archive {
    file: File,
    /// For each tag, the hash and the place of its records, in the order of the hashes.
    places: [Vec<(u64, u64)>; TAG_COUNT],
    /// What is wrong with the archive as a whole.
    pub troubles: Vec<Ending>,
}

impl Archive {
    /// Finds the whole records of a file that begins with [`MARK`].
    pub fn open(file: File) -> io::Result<Self> {
        let mut archive = Self {
            file,
            places: Default::default(),
            troubles: Vec::new(),
        };
        let mut mark = [0; MARK_SIZE as usize];
        if archive.file.read_exact_at(&mut mark, 0).is_err() {
            return Err(io::Error::other("it is cut short before its first record"));
        }
        let version = mark[MARK.len()];
        if VERSIONS.contains(&version.into()) {
            archive.index()?;
        } else {
            let what = format!("version {version} of Fossilize's archives");
            archive.troubles.push(Ending::Unsupported(what));
        }
        Ok(archive)
    }

    fn index(&mut self) -> io::Result<()> {
        let mut scan = Scan::new(self.file.try_clone()?)?;
        let mut unknown_tag = None;
        while let Some((place, header)) = scan.next_record()? {
            match self.places.get_mut(header.tag) {
                Some(_) if UNNEEDED_TAGS.contains(&header.tag) => {}
                Some(places) => places.push((header.hash, place)),
                None => unknown_tag = Some(header.tag),
            }
        }
        for places in &mut self.places {
            places.sort_unstable();
            places.dedup_by_key(|&mut (hash, _)| hash);
        }
        self.troubles.extend(scan.damage().map(Ending::Unreadable));
        let unknown = |tag| Ending::Unsupported(format!("records with the tag {tag}"));
        self.troubles.extend(unknown_tag.map(unknown));
        Ok(())
    }

    /// The hash of a record of some kind, counting in the order of the hashes.
    pub fn hash(&self, tag: Tag, index: usize) -> Option<u64> {
        Some(self.places[tag as usize].get(index)?.0)
    }

    /// What a record holds, if the archive has it.
    pub fn read(&self, tag: Tag, hash: u64) -> io::Result<Option<Vec<u8>>> {
        let places = &self.places[tag as usize];
        let Ok(index) = places.binary_search_by_key(&hash, |&(hash, _)| hash) else {
            return Ok(None);
        };
        let place = places[index].1;
        let mut bytes = [0; HEADER_SIZE];
        self.file.read_exact_at(&mut bytes, place)?;
        let header = Header::parse(&bytes).ok_or_else(|| io::Error::other("it has changed"))?;
        if header.size.max(header.stored_size) > MAX_RECORD_SIZE {
            let limit = MAX_RECORD_SIZE >> 20;
            return Err(io::Error::other(format!("it has over {limit} MiB")));
        }
        let mut stored = vec![0; header.stored_size as usize];
        self.file
            .read_exact_at(&mut stored, place + HEADER_SIZE as u64)?;
        if !header.is_packed {
            return Ok(Some(stored));
        }
        let mut unpacked = Vec::with_capacity(header.size as usize);
        ZlibDecoder::new(&stored[..])
            .take(u64::from(header.size) + 1)
            .read_to_end(&mut unpacked)?;
        if unpacked.len() != header.size as usize {
            return Err(io::Error::other("it does not unpack to its stated size"));
        }
        Ok(Some(unpacked))
    }
}
