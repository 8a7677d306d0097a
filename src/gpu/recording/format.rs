//! The bytes of a recording. `docs/formats.md` describes them.

use std::io::{self, Read, Write};

use byteorder::{ByteOrder, LittleEndian, ReadBytesExt, WriteBytesExt};
use flate2::Compression;
use flate2::read::GzDecoder;
use flate2::write::GzEncoder;

use super::{Chunk, Recording, Step};
use crate::InputError;
use crate::gpu::Job;
use crate::machine::Buffer;

const MAGIC: &[u8; 12] = b"shadersimREC";
const VERSION: u32 = 1;
const HEADER_SIZE: usize = MAGIC.len() + 4;
/// No recording unpacks to more than this.
const MAX_UNPACKED_SIZE: u64 = 512 << 20;

const ADRENO_JOB: u8 = 0;
const MALI_GP_JOB: u8 = 1;
const MALI_PP_JOB: u8 = 2;

impl Recording {
    /// Whether a file starts as a recording does.
    pub fn is_recording(file: &[u8]) -> bool {
        file.starts_with(MAGIC)
    }

    /// Writes the file.
    pub fn write(&self, mut file: impl Write) -> io::Result<()> {
        let mut body = Vec::new();
        write_bytes(&mut body, self.gpu.name().as_bytes())?;
        write_bytes(&mut body, self.origin.as_bytes())?;
        write_list(&mut body, &self.steps, write_step)?;
        if body.len() as u64 > MAX_UNPACKED_SIZE {
            return Err(io::Error::other(format!(
                "a recording can hold {} MiB at most",
                MAX_UNPACKED_SIZE >> 20
            )));
        }
        file.write_all(MAGIC)?;
        file.write_u32::<LittleEndian>(VERSION)?;
        let mut packer = GzEncoder::new(file, Compression::default());
        packer.write_all(&body)?;
        packer.finish().map(drop)
    }

    /// Reads a file.
    pub fn read(file: &[u8]) -> Result<Self, InputError> {
        if !Self::is_recording(file) || file.len() < HEADER_SIZE {
            return Err(InputError::at_byte(0, "expected the header of a recording"));
        }
        let version = LittleEndian::read_u32(&file[MAGIC.len()..]);
        if version != VERSION {
            let message = format!(
                "the recording has format {version}, and this shadersim reads format {VERSION}"
            );
            return Err(InputError::at_byte(MAGIC.len(), message));
        }
        let mut body = GzDecoder::new(&file[HEADER_SIZE..]).take(MAX_UNPACKED_SIZE + 1);
        read_body(&mut body).map_err(|error| {
            let cause = match error.kind() {
                _ if body.limit() == 0 => {
                    format!("it unpacks to over {} MiB", MAX_UNPACKED_SIZE >> 20)
                }
                io::ErrorKind::UnexpectedEof => "it is cut off".to_owned(),
                _ => error.to_string(),
            };
            InputError::at_byte(
                HEADER_SIZE,
                format!("the recording cannot be read: {cause}"),
            )
        })
    }
}

fn write_list<T>(
    out: &mut Vec<u8>,
    items: &[T],
    write: impl Fn(&mut Vec<u8>, &T) -> io::Result<()>,
) -> io::Result<()> {
    out.write_u32::<LittleEndian>(items.len().try_into().map_err(io::Error::other)?)?;
    for item in items {
        write(out, item)?;
    }
    Ok(())
}

fn write_bytes(out: &mut Vec<u8>, bytes: &[u8]) -> io::Result<()> {
    write_list(out, bytes, |out, &byte| out.write_u8(byte))
}

fn write_buffer(out: &mut Vec<u8>, buffer: &Buffer) -> io::Result<()> {
    out.write_u64::<LittleEndian>(buffer.address)?;
    out.write_u64::<LittleEndian>(buffer.size)
}

fn write_chunk(out: &mut Vec<u8>, chunk: &Chunk) -> io::Result<()> {
    out.write_u64::<LittleEndian>(chunk.address)?;
    write_bytes(out, &chunk.bytes)
}

fn write_step(out: &mut Vec<u8>, step: &Step) -> io::Result<()> {
    write_list(out, &step.buffers, write_buffer)?;
    write_list(out, &step.written_by_driver, write_chunk)?;
    out.write_u8(match step.job {
        Job::Adreno(_) => ADRENO_JOB,
        Job::MaliGp(_) => MALI_GP_JOB,
        Job::MaliPp(_) => MALI_PP_JOB,
    })?;
    match &step.job {
        Job::Adreno(streams) => write_list(out, streams, write_buffer)?,
        Job::MaliGp(frame) | Job::MaliPp(frame) => {
            write_list(out, frame, |out, &word| out.write_u32::<LittleEndian>(word))?;
        }
    }
    write_list(out, &step.written_by_job, write_chunk)
}

fn read_body(input: &mut dyn Read) -> io::Result<Recording> {
    let name = read_text(input)?;
    let gpu = name
        .parse()
        .map_err(|_| io::Error::other(format!("it is for an unknown GPU, {name:?}")))?;
    let recording = Recording {
        gpu,
        origin: read_text(input)?,
        steps: read_list(input, read_step)?,
    };
    // Reading on to the end is what verifies the checksum.
    match input.read(&mut [0])? {
        0 => Ok(recording),
        _ => Err(io::Error::other("data follow its last job")),
    }
}

/// Reserves nothing for the stated count, which may be a lie.
fn read_list<T>(
    input: &mut dyn Read,
    read: impl Fn(&mut dyn Read) -> io::Result<T>,
) -> io::Result<Vec<T>> {
    (0..input.read_u32::<LittleEndian>()?)
        .map(|_| read(input))
        .collect()
}

fn read_bytes(input: &mut dyn Read) -> io::Result<Vec<u8>> {
    let size = input.read_u32::<LittleEndian>()?;
    let mut bytes = Vec::new();
    if input.take(size.into()).read_to_end(&mut bytes)? < size as usize {
        return Err(io::ErrorKind::UnexpectedEof.into());
    }
    Ok(bytes)
}

fn read_text(input: &mut dyn Read) -> io::Result<String> {
    String::from_utf8(read_bytes(input)?).map_err(io::Error::other)
}

fn read_buffer(input: &mut dyn Read) -> io::Result<Buffer> {
    Ok(Buffer {
        address: input.read_u64::<LittleEndian>()?,
        size: input.read_u64::<LittleEndian>()?,
    })
}

fn read_chunk(input: &mut dyn Read) -> io::Result<Chunk> {
    Ok(Chunk {
        address: input.read_u64::<LittleEndian>()?,
        bytes: read_bytes(input)?,
    })
}

fn read_step(input: &mut dyn Read) -> io::Result<Step> {
    let buffers = read_list(input, read_buffer)?;
    if !buffers.is_sorted_by(|low, high| {
        low.address
            .checked_add(low.size)
            .is_some_and(|end| end <= high.address)
    }) {
        return Err(io::Error::other("its buffers overlap"));
    }
    let written_by_driver = read_list(input, read_chunk)?;
    let read_frame =
        |input: &mut dyn Read| read_list(input, |input| input.read_u32::<LittleEndian>());
    let job = match input.read_u8()? {
        ADRENO_JOB => Job::Adreno(read_list(input, read_buffer)?),
        MALI_GP_JOB => Job::MaliGp(read_frame(input)?),
        MALI_PP_JOB => Job::MaliPp(read_frame(input)?),
        kind => return Err(io::Error::other(format!("{kind} is no kind of job"))),
    };
    Ok(Step {
        buffers,
        written_by_driver,
        job,
        written_by_job: read_list(input, read_chunk)?,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sample() -> (Recording, Vec<u8>) {
        let buffer = Buffer {
            address: 0x1000,
            size: 0x1000,
        };
        let step = |job| Step {
            buffers: vec![buffer],
            written_by_driver: vec![Chunk {
                address: 0x1040,
                bytes: vec![1, 2, 3],
            }],
            job,
            written_by_job: vec![Chunk {
                address: 0x1080,
                bytes: vec![4],
            }],
        };
        let steps = [
            Job::Adreno(vec![buffer]),
            Job::MaliGp(vec![5]),
            Job::MaliPp(vec![6, 7]),
        ]
        .map(step)
        .to_vec();
        let recording = Recording {
            gpu: "a630".parse().unwrap(),
            origin: "a test".to_owned(),
            steps,
        };
        let mut file = Vec::new();
        recording.write(&mut file).unwrap();
        (recording, file)
    }

    #[test]
    fn a_recording_reads_back_whole() {
        let (recording, file) = sample();
        assert_eq!(Recording::read(&file), Ok(recording));
    }

    #[test]
    fn a_cut_or_damaged_file_never_reads_as_another_recording() {
        let (recording, file) = sample();
        for at in 0..file.len() {
            assert!(Recording::read(&file[..at]).is_err(), "cut at {at}");
            let mut damaged = file.clone();
            damaged[at] ^= 0x10;
            assert!(
                Recording::read(&damaged)
                    .ok()
                    .is_none_or(|read| read == recording),
                "damaged at {at}"
            );
        }
    }

    /// The checksum would refuse nearly all damage to a packed file.
    #[test]
    fn damaged_bodies_are_refused_or_replayed() {
        let mut body = Vec::new();
        let mut replayed = 0;
        GzDecoder::new(&sample().1[HEADER_SIZE..])
            .read_to_end(&mut body)
            .unwrap();
        let samples = [body];
        shadersim_seeds::for_each_seed(500, |random| {
            if let Ok(recording) = read_body(&mut &shadersim_seeds::damaged(random, &samples)[..]) {
                replayed += usize::from(recording.replay(&crate::RunOptions::default()).is_ok());
            }
        });
        assert!(replayed > 0);
    }

    #[test]
    fn a_later_format_is_refused_by_its_number() {
        let (_, mut file) = sample();
        file[MAGIC.len()] = 2;
        assert!(
            Recording::read(&file)
                .unwrap_err()
                .message
                .contains("format 2")
        );
    }
}
