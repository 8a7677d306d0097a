//! The shaders in an `.rd` capture, as the kernel's debugfs, `FD_RD_DUMP` and libwrap write it.
//!
//! A capture is a row of sections: a type, a length in bytes and a payload, little-endian and
//! unaligned. Each submit lists its buffers, some with their contents, and then its command
//! streams. The bytes must already be unpacked.

use std::collections::BTreeMap;

use byteorder::{ByteOrder, LittleEndian};

use super::Source;
use super::scan::Scanner;
use crate::ir3::{Profile, Shader};
use crate::machine::Buffer;
use crate::{Fault, InputError, Unsupported};

const HEADER_SIZE: usize = 8;
/// A header of all ones, which may stand between sections.
const FILLER: [u8; HEADER_SIZE] = [0xff; HEADER_SIZE];

/// The types of section. The others hold nothing about shaders.
const BUFFER_ADDRESS: u32 = 3;
const STREAM_ADDRESS: u32 = 6;
const BUFFER_CONTENTS: u32 = 12;
const GPU_ID: u32 = 13;
const CHIP_ID: u32 = 14;
const LAST_TYPE: u32 = 17;

/// What a capture holds, and what could not be read of it.
#[derive(Clone, Debug, Default)]
pub struct Capture {
    /// Every distinct shader that a draw or dispatch binds, with the 0-based number of the first
    /// stream that does.
    pub shaders: Vec<(usize, Shader)>,
    /// Each reason for which shaders may have been missed.
    pub passed_over: Vec<Unsupported>,
    /// Why reading stopped before the end of the file.
    pub damage: Option<InputError>,
}

struct Section<'a> {
    offset: usize,
    kind: u32,
    payload: &'a [u8],
}

impl Section<'_> {
    fn word(&self, index: usize) -> Result<u32, InputError> {
        let bytes = self.payload.get(4 * index..4 * index + 4);
        bytes
            .map(LittleEndian::read_u32)
            .ok_or_else(|| self.error("this section is too short for its type"))
    }

    /// An address and a length. Old captures leave out the upper half of the address.
    fn place(&self) -> Result<(u64, u64), InputError> {
        Ok((
            u64::from(self.word(2).unwrap_or(0)) << 32 | u64::from(self.word(0)?),
            self.word(1)?.into(),
        ))
    }

    fn error(&self, message: &str) -> InputError {
        InputError::at_byte(self.offset, message)
    }
}

/// Ends after its first error.
fn sections(file: &[u8]) -> impl Iterator<Item = Result<Section<'_>, InputError>> {
    let mut rest = file;
    std::iter::from_fn(move || {
        while let Some(after) = rest.strip_prefix(&FILLER) {
            rest = after;
        }
        let offset = file.len() - rest.len();
        let section = Some(std::mem::take(&mut rest)).filter(|rest| !rest.is_empty())?;
        let cut_off = || {
            Some(Err(InputError::at_byte(
                offset,
                "the capture is cut off within this section",
            )))
        };
        let Some((header, body)) = section.split_at_checked(HEADER_SIZE) else {
            return cut_off();
        };
        let kind = LittleEndian::read_u32(header);
        let size = LittleEndian::read_u32(&header[4..]);
        if !(1..=LAST_TYPE).contains(&kind) {
            return Some(Err(InputError::at_byte(
                offset,
                format!("{kind:#x} is no type of section"),
            )));
        }
        let Some((payload, after)) = body.split_at_checked(size as usize) else {
            return cut_off();
        };
        rest = after;
        Some(Ok(Section {
            offset,
            kind,
            payload,
        }))
    })
}

/// Whether a file begins as a capture does: it names a GPU within its first few sections.
pub fn is_capture(file: &[u8]) -> bool {
    const LEADING_SECTIONS: usize = 32;
    let names_gpu = |section: Section| {
        matches!(
            (section.kind, section.payload.len()),
            (GPU_ID, 4) | (CHIP_ID, 8)
        )
    };
    sections(file)
        .take(LEADING_SECTIONS)
        .flatten()
        .any(names_gpu)
}

/// The buffers of one submit, by address.
#[derive(Default)]
struct Buffers<'a>(BTreeMap<u64, &'a [u8]>);

impl Source for Buffers<'_> {
    fn bytes(&self, address: u64, size: usize) -> Result<&[u8], Fault> {
        let (start, contents) = self
            .0
            .range(..=address)
            .next_back()
            .ok_or(Fault::OutOfBounds { address, size })?;
        let from_address = usize::try_from(address - start)
            .ok()
            .and_then(|offset| contents.get(offset..));
        from_address
            .and_then(|bytes| bytes.get(..size))
            .ok_or(Fault::OutOfBounds { address, size })
    }
}

impl Capture {
    /// Reads as much as can be read.
    pub fn read(file: &[u8]) -> Self {
        let mut capture = Self::default();
        match profile_of(file) {
            Ok(profile) => capture.damage = capture.scan(profile, file).err(),
            Err(unsupported) => capture.passed_over.push(unsupported),
        }
        capture
    }

    fn scan(&mut self, profile: &'static Profile, file: &[u8]) -> Result<(), InputError> {
        let mut scanner = Scanner::new(profile, file.len());
        let mut buffers = Buffers::default();
        let mut address = None;
        let mut streams = 0;
        let mut is_submitted = false;
        for section in sections(file) {
            let section = section?;
            match section.kind {
                BUFFER_ADDRESS => {
                    if std::mem::take(&mut is_submitted) {
                        buffers.0.clear();
                    }
                    address = Some(section.place()?.0);
                }
                BUFFER_CONTENTS => {
                    let address = address.ok_or_else(|| {
                        section.error("these contents follow no buffer's address")
                    })?;
                    buffers.0.insert(address, section.payload);
                }
                STREAM_ADDRESS => {
                    let (address, words) = section.place()?;
                    let scan = scanner.scan(
                        &buffers,
                        Buffer {
                            address,
                            size: 4 * words,
                        },
                    );
                    self.shaders
                        .extend(scan.shaders.into_iter().map(|shader| (streams, shader)));
                    for fault in scan.skipped {
                        self.pass_over(&fault);
                    }
                    streams += 1;
                    is_submitted = true;
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn pass_over(&mut self, fault: &Fault) {
        let reason = Unsupported(match fault {
            Fault::OutOfBounds { .. } => {
                "commands or shaders in a buffer whose contents the capture lacks".into()
            }
            other => other.to_string(),
        });
        if !self.passed_over.contains(&reason) {
            self.passed_over.push(reason);
        }
    }
}

/// The first GPU that the file names. New kernels give 0 as the GPU id.
fn profile_of(file: &[u8]) -> Result<&'static Profile, Unsupported> {
    let mut names = sections(file).flatten().filter_map(|section| {
        match (section.kind, section.word(0).ok()?) {
            (GPU_ID, id @ 1..) => Some((Profile::by_gpu_id(id), format!("a{id}"))),
            (CHIP_ID, id) => Some((
                Profile::by_chip_id(id.into()),
                format!("the chip {id:#010x}"),
            )),
            _ => None,
        }
    });
    let (first, name) = names
        .next()
        .ok_or_else(|| Unsupported("a capture that names no GPU".into()))?;
    match first.or_else(|| names.next()?.0) {
        Some(profile) if profile.generation >= 6 => Ok(profile),
        _ => Err(Unsupported(format!(
            "a capture of {name}: only those of a6xx and a7xx can be read"
        ))),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Stage;

    const STREAM: u32 = 0x1000;
    const CODE: u32 = 0x2000;

    fn section(kind: u32, words: &[u32]) -> Vec<u8> {
        [kind, 4 * words.len() as u32]
            .iter()
            .chain(words)
            .flat_map(|word| word.to_le_bytes())
            .collect()
    }

    /// One dispatch of a shader, at an address above 4 GiB.
    fn submit(text: &str) -> Vec<u8> {
        let mut code = Shader::assemble(Profile::find("a660").unwrap(), text)
            .unwrap()
            .encode()
            .unwrap();
        code.resize(128, 0);
        let code: Vec<_> = code.chunks(4).map(LittleEndian::read_u32).collect();
        let set_base = 0x40a9_b402;
        let set_length = 0x40a9_bc01;
        let dispatch = 0x7033_0004;
        let set_control = 0x40a9_b001;
        let one_merged_register = 1 << 31 | 1 << 7;
        let stream = [
            set_control,
            one_merged_register,
            set_base,
            CODE,
            1,
            set_length,
            1,
            dispatch,
            0,
            1,
            1,
            1,
        ];
        let parts = [
            section(BUFFER_ADDRESS, &[CODE, 128, 1]),
            section(BUFFER_CONTENTS, &code),
            FILLER.to_vec(),
            section(BUFFER_ADDRESS, &[STREAM, 48]),
            section(BUFFER_CONTENTS, &stream),
            section(STREAM_ADDRESS, &[STREAM, 12]),
        ];
        parts.concat()
    }

    fn capture() -> Vec<u8> {
        let hazard = submit("rcp r0.x, r0.x\nadd.f r0.y, r0.x, r0.x\nend");
        [
            section(GPU_ID, &[0]),
            section(CHIP_ID, &[0x0606_0000, 0xffff]),
            submit("end"),
            hazard.clone(),
            hazard,
        ]
        .concat()
    }

    #[test]
    fn each_distinct_shader_comes_out_once() {
        assert!(is_capture(&capture()));
        let read = Capture::read(&capture());
        let summary = |(stream, shader): &(usize, Shader)| {
            (
                *stream,
                shader.profile.gpu_id,
                shader.stage,
                shader.check().unwrap().len(),
            )
        };
        let compute = Some(Stage::Compute);
        assert_eq!(
            read.shaders.iter().map(summary).collect::<Vec<_>>(),
            [(0, 660, compute, 0), (1, 660, compute, 1)]
        );
        assert_eq!((read.passed_over, read.damage), (vec![], None));
    }

    #[test]
    fn a_cut_off_capture_keeps_its_earlier_shaders() {
        let file = capture();
        let read = Capture::read(&file[..file.len() - 3]);
        assert_eq!(read.shaders.len(), 2);
        assert_eq!(
            read.damage.unwrap().message,
            "the capture is cut off within this section"
        );
    }

    #[test]
    fn what_cannot_be_read_is_named() {
        let reasons = |parts: &[Vec<u8>]| {
            Capture::read(&parts.concat())
                .passed_over
                .iter()
                .map(ToString::to_string)
                .collect::<Vec<_>>()
        };
        assert_eq!(
            reasons(&[section(GPU_ID, &[540])]),
            ["a capture of a540: only those of a6xx and a7xx can be read"]
        );
        assert_eq!(
            reasons(&[
                section(GPU_ID, &[630]),
                section(STREAM_ADDRESS, &[STREAM, 10])
            ]),
            ["commands or shaders in a buffer whose contents the capture lacks"]
        );
    }

    #[test]
    fn damage_to_one_byte_is_often_noticed() {
        let file = capture();
        let noticed = (0..file.len()).filter(|&at| {
            let mut damaged = file.clone();
            damaged[at] ^= 0xa5;
            let read = Capture::read(&damaged);
            read.damage.is_some()
                || !read.passed_over.is_empty()
                || read
                    .shaders
                    .iter()
                    .any(|(_, shader)| shader.check().is_err())
        });
        assert!(noticed.count() > 100);
    }

    #[test]
    fn damaged_captures_are_read_as_far_as_they_go() {
        let samples = [capture()];
        let mut with_shaders = 0;
        shadersim_seeds::for_each_seed(1000, |random| {
            let read = Capture::read(&shadersim_seeds::damaged(random, &samples));
            with_shaders += usize::from(
                read.shaders
                    .iter()
                    .filter(|(_, shader)| shader.check().is_ok())
                    .count()
                    > 0,
            );
        });
        assert!(with_shaders > 100, "{with_shaders}");
    }
}
