//! The bytes of an input, unpacked, and in UTF-8 if they are text.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, Read};
use std::ops::Deref;
use std::path::Path;

use flate2::read::MultiGzDecoder;
use memmap2::Mmap;

/// The most that is taken from a pipe or unpacked. A plain file is mapped, and may be of any size.
const MAX_SIZE_IN_MEMORY: u64 = 768 << 20;
/// Smaller files are quicker to read than to map.
const LEAST_SIZE_TO_MAP: u64 = 1 << 20;
/// Some captures are gzipped twice.
const MAX_GZIP_LAYERS: usize = 3;
/// Text is told from machine code by this many leading bytes.
const TEXT_SAMPLE_SIZE: usize = 4096;

pub enum Content {
    Mapped(Mmap),
    Owned(Vec<u8>),
}

impl Content {
    /// Reads a file, or standard input for `-`.
    pub fn read(path: &Path) -> io::Result<Self> {
        let mut content = if path == Path::new("-") { Self::drain(io::stdin().lock()) } else { Self::open(path) }?;
        for _ in 0..MAX_GZIP_LAYERS {
            if content.starts_with(&[0x1f, 0x8b, 0x08]) {
                let damaged = |error| io::Error::other(format!("its gzip data cannot be unpacked: {error}"));
                content = Self::drain(MultiGzDecoder::new(&content[..])).map_err(damaged)?;
            }
        }
        Ok(without_byte_order_mark(&content).map_or(content, |text| Self::Owned(text.into_bytes())))
    }

    #[allow(unsafe_code)]
    fn open(path: &Path) -> io::Result<Self> {
        let file = File::open(path)?;
        if file.metadata()?.len() < LEAST_SIZE_TO_MAP {
            return Self::drain(file);
        }
        // SAFETY: unsound only if another process rewrites the file meanwhile. Like other tools that search
        // large files we accept that; a log that merely grows is safe.
        unsafe { Mmap::map(&file) }.map(Self::Mapped)
    }

    fn drain(reader: impl Read) -> io::Result<Self> {
        let mut bytes = Vec::new();
        if reader.take(MAX_SIZE_IN_MEMORY).read_to_end(&mut bytes)? as u64 == MAX_SIZE_IN_MEMORY {
            let limit = MAX_SIZE_IN_MEMORY >> 20;
            return Err(io::Error::other(format!("it has over {limit} MiB; give it as a plain file")));
        }
        Ok(Self::Owned(bytes))
    }

    /// Every instruction set has zero bytes or control codes in nearly every word.
    pub fn is_text(&self) -> bool {
        self.iter().take(TEXT_SAMPLE_SIZE).all(|&byte| byte >= b' ' || b"\t\n\r\x0c\x1b".contains(&byte))
    }

    /// Bytes that are not UTF-8, as in old comments, are replaced.
    pub fn text(&self) -> Cow<'_, str> {
        String::from_utf8_lossy(self)
    }
}

/// Text that begins with a byte order mark, as Windows writes it.
fn without_byte_order_mark(bytes: &[u8]) -> Option<String> {
    let utf16 = |units: &[u8], unit: fn([u8; 2]) -> u16| {
        let text = String::from_utf16(&units.chunks_exact(2).map(|pair| unit([pair[0], pair[1]])).collect::<Vec<_>>());
        // Machine code can begin with the same two bytes.
        text.ok().filter(|text| !text.contains('\0') && text.contains(['\n', ' ']))
    };
    match bytes {
        [0xef, 0xbb, 0xbf, text @ ..] => Some(String::from_utf8_lossy(text).into_owned()),
        [0xff, 0xfe, units @ ..] => utf16(units, u16::from_le_bytes),
        [0xfe, 0xff, units @ ..] => utf16(units, u16::from_be_bytes),
        _ => None,
    }
}

impl Deref for Content {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        match self {
            Self::Mapped(bytes) => bytes,
            Self::Owned(bytes) => bytes,
        }
    }
}

impl AsRef<[u8]> for Content {
    fn as_ref(&self) -> &[u8] {
        self
    }
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use flate2::write::GzEncoder;

    use super::*;

    #[test]
    fn gzipped_utf16_reads_as_plain_text() {
        let mut file = tempfile::NamedTempFile::new().unwrap();
        for member in ["\u{feff}nop\n", "end\n"] {
            let mut packer = GzEncoder::new(&mut file, flate2::Compression::fast());
            packer.write_all(&member.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>()).unwrap();
        }
        let content = Content::read(file.path()).unwrap();
        assert_eq!((content.is_text(), &*content.text()), (true, "nop\nend\n"));
    }
}
