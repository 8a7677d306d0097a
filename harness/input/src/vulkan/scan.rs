//! The pass that finds the whole records of an archive. After damage, it goes on at the next one.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek};

use flate2::{Crc, Decompress, FlushDecompress};
use memchr::memmem;

use super::archive::{HEADER_SIZE, Header, MARK, MARK_SIZE, TAG_START, Tag};

/// The search for whole records ends when false ones have cost this many bytes of reading.
const MAX_READ_IN_VAIN: u64 = 16 << 30;
const CHUNK_SIZE: usize = 64 << 10;

pub struct Scan {
    reader: BufReader<File>,
    unpacker: Decompress,
    /// Where the reader stands.
    position: u64,
    size: u64,
    /// Where the next record should begin.
    expected: u64,
    /// Up to where the records are certain. One without a checksum may state a wrong size.
    certain: u64,
    read_in_vain: u64,
    /// The first stretch that holds no whole record, and how many there are.
    first_gap: Option<(u64, u64)>,
    gaps: usize,
}

impl Scan {
    pub fn new(mut file: File) -> io::Result<Self> {
        file.rewind()?;
        Ok(Self {
            size: file.metadata()?.len(),
            reader: BufReader::with_capacity(CHUNK_SIZE, file),
            unpacker: Decompress::new(true),
            position: 0,
            expected: 0,
            certain: 0,
            read_in_vain: 0,
            first_gap: None,
            gaps: 0,
        })
    }

    /// The next whole record, with its place.
    pub fn next_record(&mut self) -> io::Result<Option<(u64, Header)>> {
        // Archives that were joined with `cat` have a mark each.
        while self.read_at(self.expected, MARK_SIZE)?.starts_with(MARK) {
            self.expected += MARK_SIZE;
            self.certain = self.expected;
        }
        if self.expected >= self.size {
            return Ok(None);
        }
        let mut found = self.record_at(self.expected)?;
        if found.is_none() {
            found = self.search(self.certain)?;
            let end = found.as_ref().map_or(self.size, |&(place, _)| place);
            let start = if end > self.expected {
                self.expected
            } else {
                self.certain
            };
            self.first_gap.get_or_insert((start, end));
            self.gaps += 1;
        }
        if let Some((place, header)) = &found {
            self.certain = place + HEADER_SIZE as u64;
            self.expected = self.certain + u64::from(header.stored_size);
            if header.checksum != 0 {
                self.certain = self.expected;
            }
        }
        Ok(found)
    }

    /// The first whole record from a place on.
    fn search(&mut self, mut start: u64) -> io::Result<Option<(u64, Header)>> {
        let finder = memmem::Finder::new(&TAG_START);
        loop {
            let chunk = self.read_at(start, CHUNK_SIZE as u64)?;
            let mut from = 0;
            while let Some(offset) = finder.find(&chunk[from..]).map(|found| from + found) {
                let Some(bytes) = chunk[offset..].first_chunk() else {
                    break;
                };
                if self.read_in_vain > MAX_READ_IN_VAIN {
                    return Ok(None);
                }
                if Header::parse(bytes).is_some()
                    && let Some(found) = self.record_at(start + offset as u64)?
                {
                    return Ok(Some(found));
                }
                from = offset + 1;
            }
            if chunk.len() < CHUNK_SIZE {
                return Ok(None);
            }
            start += (CHUNK_SIZE - HEADER_SIZE + 1) as u64;
        }
    }

    fn record_at(&mut self, place: u64) -> io::Result<Option<(u64, Header)>> {
        let bytes = self.read_at(place, HEADER_SIZE as u64)?;
        let Some(header) = bytes.first_chunk().and_then(Header::parse) else {
            return Ok(None);
        };
        let stored_size = u64::from(header.stored_size);
        if self.position + stored_size > self.size {
            return Ok(None);
        }
        if header.checksum != 0 && self.checksum(stored_size)? != header.checksum
            || self.has_lost_its_tag(place, &header)?
        {
            self.read_in_vain += stored_size;
            return Ok(None);
        }
        Ok(Some((place, header)))
    }

    /// No checksum covers a tag. Any other record with a wrong one is missed where it is needed,
    /// but nothing refers to a pipeline or to the application info.
    fn has_lost_its_tag(&mut self, place: u64, header: &Header) -> io::Result<bool> {
        const SIGNS: [&str; 2] = ["Pipelines\"", "\"applicationInfo\""];
        const STORED_SIZE: u32 = 512;
        const SIZE: usize = 64;
        if Tag::PIPELINES.iter().any(|&tag| tag as usize == header.tag) {
            return Ok(false);
        }
        let stored_size = header.stored_size.min(STORED_SIZE);
        let mut start = self.read_at(place + HEADER_SIZE as u64, stored_size.into())?;
        if header.is_packed {
            let stored = std::mem::replace(&mut start, Vec::with_capacity(SIZE));
            self.unpacker.reset(true);
            // What does not unpack is an error where it is needed.
            let _ = self
                .unpacker
                .decompress_vec(&stored, &mut start, FlushDecompress::None);
        }
        let start = String::from_utf8_lossy(&start[..start.len().min(SIZE)]);
        let [is_pipeline, is_application] = SIGNS.map(|sign| start.contains(sign));
        Ok(is_pipeline || is_application && header.tag != Tag::Application as usize)
    }

    fn checksum(&mut self, size: u64) -> io::Result<u32> {
        let mut sum = Crc::new();
        let mut stored = self.reader.by_ref().take(size);
        while let chunk @ [_, ..] = stored.fill_buf()? {
            let length = chunk.len();
            sum.update(chunk);
            stored.consume(length);
            self.position += length as u64;
        }
        Ok(sum.sum())
    }

    /// Fewer bytes at the end of the file.
    fn read_at(&mut self, place: u64, size: u64) -> io::Result<Vec<u8>> {
        self.reader
            .seek_relative(place.cast_signed() - self.position.cast_signed())?;
        let mut bytes = Vec::with_capacity(size as usize);
        self.reader.by_ref().take(size).read_to_end(&mut bytes)?;
        self.position = place + bytes.len() as u64;
        Ok(bytes)
    }

    /// What has been passed over, in words.
    pub fn damage(&self) -> Option<String> {
        let (start, end) = self.first_gap?;
        let place = if end == self.size {
            format!("it is cut short or damaged from byte {start} on")
        } else {
            format!("it is damaged between bytes {start} and {end}")
        };
        let more = match self.gaps - 1 {
            0 => String::new(),
            1 => ", and in 1 more place".to_owned(),
            more => format!(", and in {more} more places"),
        };
        Some(format!("{place}{more}; only its whole records are read"))
    }
}
