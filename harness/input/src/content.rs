//! The bytes of an input, unpacked, and its text.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Cursor, Read, Write};
use std::ops::Deref;
use std::path::Path;

use encoding_rs::UTF_8;
use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::read::MultiGzDecoder;
use memmap2::Mmap;

/// The most that is taken from a pipe or unpacked, unless it can be streamed. A plain file may be
/// of any size.
const MAX_SIZE_IN_MEMORY: usize = 256 << 20;
/// The most that a file may have if it is parsed as a whole.
pub(super) const MAX_SIZE_TO_PARSE: usize = 64 << 20;
/// This much is read before deciding how to take the rest.
const HEAD_SIZE: usize = 8 << 20;
/// Some captures are gzipped twice.
const MAX_GZIP_LAYERS: usize = 3;
const GZIP_MARK: [u8; 3] = [0x1f, 0x8b, 0x08];
/// Text is told from machine code by this many leading bytes.
const TEXT_SAMPLE_SIZE: usize = 4096;

/// Bytes as text. A byte order mark chooses UTF-16, and bytes that are not UTF-8, as in old
/// comments, are replaced.
pub fn text_of(bytes: &[u8]) -> Cow<'_, str> {
    UTF_8.decode(bytes).0
}

type Stream = Box<dyn Read + Send>;

enum Bytes {
    Mapped(Mmap),
    Owned(Vec<u8>),
}

/// It derefs to all of the input, or to the head of one that is streamed.
pub struct Content {
    bytes: Bytes,
    rest: Option<Stream>,
    /// The file that has these very bytes, if there is one.
    stored: Option<File>,
    /// Why the bytes end early.
    pub damage: Option<String>,
}

impl Content {
    /// Reads all of a file, or of standard input for `-`.
    pub fn read(path: &Path) -> io::Result<Self> {
        Self::open(path, |_| false)?.undamaged()
    }

    /// The same for lines of text, which need not all be in memory.
    pub fn read_lines(path: &Path) -> io::Result<impl BufRead + use<>> {
        Ok(Self::open(path, |_| true)?.undamaged()?.into_reader())
    }

    fn undamaged(self) -> io::Result<Self> {
        match self.damage {
            Some(why) => Err(io::Error::other(why)),
            None => Ok(self),
        }
    }

    /// Reads as far as it can, but leaves a long input to [`Content::into_reader`] if its head
    /// `can_stream`.
    pub(super) fn open(path: &Path, can_stream: impl Fn(&Self) -> bool) -> io::Result<Self> {
        let file = (path != Path::new("-"))
            .then(|| File::open(path))
            .transpose()?;
        let raw: Stream = match &file {
            Some(file) => Box::new(file.try_clone()?),
            None => Box::new(io::stdin()),
        };
        let (mut stream, is_as_stored) = unpacked(raw)?;
        let is_plain = |file: &File| is_as_stored && file.metadata().is_ok_and(|it| it.is_file());
        let mut content = Self {
            bytes: Bytes::Owned(Vec::new()),
            rest: None,
            stored: file.filter(is_plain),
            damage: None,
        };
        if !content.fill(&mut stream, HEAD_SIZE) {
            return Ok(content);
        }
        if can_stream(&content) {
            return Ok(Self {
                rest: Some(stream),
                ..content
            });
        }
        if let Some(mapped) = content.stored.as_ref().and_then(map) {
            content.bytes = Bytes::Mapped(mapped);
        } else if content.fill(&mut stream, MAX_SIZE_IN_MEMORY) {
            let limit = MAX_SIZE_IN_MEMORY >> 20;
            return Err(io::Error::other(format!(
                "it has over {limit} MiB; give it as a plain file"
            )));
        }
        Ok(content)
    }

    /// Reads on up to a size, and returns whether that was reached.
    fn fill(&mut self, stream: &mut Stream, size: usize) -> bool {
        let Bytes::Owned(bytes) = &mut self.bytes else {
            return false;
        };
        let read = stream.take((size - bytes.len()) as u64).read_to_end(bytes);
        self.damage = read.err().map(|error| damage_at(bytes.len(), &error));
        bytes.len() == size
    }

    /// Whether it derefs to all of the input.
    pub fn is_whole(&self) -> bool {
        self.rest.is_none()
    }

    /// All of its text, in UTF-8.
    pub fn into_reader(self) -> Box<dyn BufRead + Send> {
        let Some(rest) = self.rest else {
            return Box::new(Cursor::new(self.text().into_owned()));
        };
        let bytes = Cursor::new(self.bytes).chain(rest);
        let decoder = DecodeReaderBytesBuilder::new()
            .utf8_passthru(true)
            .strip_bom(true)
            .build(bytes);
        Box::new(BufReader::new(decoder))
    }

    /// All of its bytes as a file that can be read at any place, and why they end early. What is
    /// piped or packed goes to a temporary one.
    pub(super) fn into_file(self) -> io::Result<(File, Option<String>)> {
        if let Some(file) = self.stored {
            return Ok((file, self.damage));
        }
        let no_room = |error| io::Error::other(format!("no temporary copy can be made: {error}"));
        let mut file = tempfile::tempfile().map_err(no_room)?;
        let mut rest = self.rest.unwrap_or_else(|| Box::new(io::empty()));
        let mut piece = Self { rest: None, ..self };
        let mut size = 0;
        while !piece.is_empty() {
            file.write_all(&piece).map_err(no_room)?;
            size += piece.len();
            let mut bytes = Vec::new();
            if piece.damage.is_none() {
                let read = rest.by_ref().take(HEAD_SIZE as u64).read_to_end(&mut bytes);
                piece.damage = read
                    .err()
                    .map(|error| damage_at(size + bytes.len(), &error));
            }
            piece.bytes = Bytes::Owned(bytes);
        }
        Ok((file, piece.damage))
    }

    /// Every instruction set has zero bytes or control codes in nearly every word. A terminal's log
    /// may have a few.
    pub fn is_text(&self) -> bool {
        let sample = self.head(TEXT_SAMPLE_SIZE);
        let is_control = |byte: &u8| *byte < b' ' && !b"\t\n\r\x0c\x1b".contains(byte);
        sample.bytes().filter(is_control).count() <= self.len().min(TEXT_SAMPLE_SIZE) / 128
    }

    /// Its text.
    pub fn text(&self) -> Cow<'_, str> {
        self.head(self.len())
    }

    /// The text of its leading bytes. Lines that end in a carriage return alone get a line feed in
    /// its place.
    pub fn head(&self, size: usize) -> Cow<'_, str> {
        let text = text_of(&self[..self.len().min(size)]);
        if text.contains('\n') || !text.contains('\r') {
            text
        } else {
            text.replace('\r', "\n").into()
        }
    }
}

fn damage_at(byte: usize, error: &io::Error) -> String {
    format!("byte {byte}: it cannot be read or unpacked: {error}")
}

/// Takes off gzip, and says whether there was none.
fn unpacked(mut stream: Stream) -> io::Result<(Stream, bool)> {
    for layers in 0..=MAX_GZIP_LAYERS {
        let mut mark = Vec::new();
        stream
            .by_ref()
            .take(GZIP_MARK.len() as u64)
            .read_to_end(&mut mark)?;
        if mark != GZIP_MARK {
            return Ok((Box::new(Cursor::new(mark).chain(stream)), layers == 0));
        }
        stream = Box::new(MultiGzDecoder::new(Cursor::new(mark).chain(stream)));
    }
    Err(io::Error::other(format!(
        "it is gzipped more than {MAX_GZIP_LAYERS} times"
    )))
}

#[allow(unsafe_code)]
fn map(file: &File) -> Option<Mmap> {
    // SAFETY: unsound only if another process rewrites the file meanwhile. Like other tools that
    // search large files we accept that; a file that merely grows is safe.
    unsafe { Mmap::map(file) }.ok()
}

impl Deref for Content {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        self.bytes.as_ref()
    }
}

impl AsRef<[u8]> for Bytes {
    fn as_ref(&self) -> &[u8] {
        match self {
            Self::Mapped(bytes) => bytes,
            Self::Owned(bytes) => bytes,
        }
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
            packer
                .write_all(
                    &member
                        .encode_utf16()
                        .flat_map(u16::to_le_bytes)
                        .collect::<Vec<_>>(),
                )
                .unwrap();
        }
        let content = Content::read(file.path()).unwrap();
        assert_eq!((content.is_text(), &*content.text()), (true, "nop\nend\n"));
    }
}
