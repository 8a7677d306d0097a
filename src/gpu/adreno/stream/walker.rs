//! The walk through a command stream: indirect buffers, draw-state groups and register writes.
//!
//! The walker consumes the packets that only move about or write registers, and hands every other
//! one to its caller, with the registers as that packet would find them. It writes no memory, so
//! it serves both for running a job and for reading a capture.
//!
//! It takes every conditional part of a stream, unless its caller tells it to skip one.
//!
//! A driver gives the binning pass its own draw-state groups. The walker keeps a second register
//! file for those, so the binning shader can be checked even though that pass never runs.

use std::sync::LazyLock;

use super::packet::{self, Packet};
use super::{Bits, Registers, join, reg};
use crate::machine::{Buffer, Memory};
use crate::{Fault, Stage};

/// Real hardware nests three indirect buffers, and a draw-state group within them.
const DEEPEST_NESTING: usize = 8;
/// A walk that reads more words than this is taken to be endless.
const WORD_LIMIT: u64 = 1 << 25;
const GROUP_COUNT: usize = 64;

/// Where command streams and shaders are read from.
pub trait Source {
    /// Borrows `size` bytes at a GPU address.
    fn bytes(&self, address: u64, size: usize) -> Result<&[u8], Fault>;
}

impl Source for Memory {
    fn bytes(&self, address: u64, size: usize) -> Result<&[u8], Fault> {
        self.read(address, size)
    }
}

/// The register files that a stream's writes reach.
#[derive(Clone, Copy)]
struct Passes {
    rendering: bool,
    binning: bool,
    /// Whether the stream is a draw-state group.
    is_group: bool,
}

const BOTH_PASSES: Passes = Passes {
    rendering: true,
    binning: true,
    is_group: false,
};

enum Pending {
    /// The unread rest of a stream.
    Stream {
        rest: Buffer,
        passes: Passes,
        depth: usize,
    },
    /// A draw that waits for its draw-state groups.
    Draw(Packet),
}

#[derive(Clone, Copy)]
struct Group {
    control: u32,
    address: u64,
}

/// A walk through command streams. Its registers persist from one stream to the next.
pub struct Walker {
    pub registers: Registers,
    pub binning_registers: Registers,
    /// The next thing to do comes last.
    pending: Vec<Pending>,
    /// The groups that were set since the last draw.
    changed_groups: [Option<Group>; GROUP_COUNT],
    groups_run_at_once: bool,
    in_gmem_pass: bool,
    /// Whether all but `CP_THREAD_CONTROL` is passed over, as it is meant for another thread.
    pub is_muted: bool,
    /// Whether the draw-state group that is being read has bound a shader.
    group_binds_shader: bool,
    words_left: u64,
}

impl Walker {
    pub fn new(generation: u8) -> Self {
        Self {
            registers: Registers::new(generation),
            binning_registers: Registers::new(generation),
            pending: Vec::new(),
            changed_groups: [None; GROUP_COUNT],
            groups_run_at_once: false,
            in_gmem_pass: false,
            is_muted: false,
            group_binds_shader: false,
            words_left: 0,
        }
    }

    /// Turns to a stream, and drops what is left of the last.
    pub fn start(&mut self, stream: Buffer) {
        self.pending = vec![Pending::Stream {
            rest: stream,
            passes: BOTH_PASSES,
            depth: 0,
        }];
        self.words_left = WORD_LIMIT;
        self.group_binds_shader = false;
    }

    /// Lowers the number of words after which the walk through this stream is taken to be endless.
    pub fn limit_words(&mut self, most: u64) {
        self.words_left = self.words_left.min(most);
    }

    /// Passes over the words that follow the last packet.
    pub fn skip(&mut self, words: u32) {
        if let Some(Pending::Stream { rest, .. }) = self.pending.last_mut() {
            let size = rest.size.min(4 * u64::from(words));
            rest.address = rest.address.wrapping_add(size);
            rest.size -= size;
        }
    }

    /// Whether the driver is binning, or rendering a tile, rather than rendering to system memory.
    pub fn in_gmem_pass(&self) -> bool {
        self.in_gmem_pass
    }

    /// Whether the last packet is in the same draw-state group as a shader. Such a group is made
    /// once for a program, so what it loads is the same in every draw.
    pub fn in_shader_group(&self) -> bool {
        self.group_binds_shader
    }

    /// The next packet for the caller; `None` at the end. An error abandons only the innermost
    /// buffer, so the walk can go on.
    pub fn next(&mut self, source: &dyn Source) -> Result<Option<Packet>, Fault> {
        while let Some(pending) = self.pending.pop() {
            let packet = match pending {
                Pending::Draw(draw) => Some(draw),
                Pending::Stream { rest, .. } if rest.size < 4 => {
                    self.group_binds_shader = false;
                    None
                }
                Pending::Stream {
                    rest,
                    passes,
                    depth,
                } => self.step(source, rest, passes, depth)?,
            };
            if packet.is_some() {
                return Ok(packet);
            }
        }
        Ok(None)
    }

    /// Reads the first packet of a stream, and leaves the rest pending.
    fn step(
        &mut self,
        source: &dyn Source,
        stream: Buffer,
        passes: Passes,
        depth: usize,
    ) -> Result<Option<Packet>, Fault> {
        if self.words_left == 0 {
            self.pending.clear();
            return Err(Fault::Timeout(
                "a command stream runs on without end".into(),
            ));
        }
        self.words_left -= 1;
        if depth > DEEPEST_NESTING {
            return Err(Fault::unsupported(format!(
                "command streams nested more than {DEEPEST_NESTING} deep"
            )));
        }
        let header = words(source.bytes(stream.address, 4)?)
            .next()
            .unwrap_or_default();
        let (kind, count) = match header.bits(28..=31) {
            4 => (4, header.bits(0..=6)),
            7 => (7, header.bits(0..=13)),
            _ => return Err(Fault::unsupported(format!("packet header {header:#010x}"))),
        };
        let size = 4 + 4 * u64::from(count);
        if size > stream.size {
            return Err(Fault::unsupported(format!(
                "packet {header:#010x}, which runs past the end of its stream"
            )));
        }
        self.words_left = self.words_left.saturating_sub(count.into());
        let payload = words(source.bytes(stream.address, size as usize)?).skip(1);
        let rest = Buffer {
            address: stream.address.wrapping_add(size),
            size: stream.size - size,
        };
        self.pending.push(Pending::Stream {
            rest,
            passes,
            depth,
        });
        if self.is_muted && (kind == 4 || header.bits(16..=22) != packet::THREAD_CONTROL.into()) {
            return Ok(None);
        }
        if kind == 4 {
            for (offset, value) in (header.bits(8..=25)..).zip(payload) {
                self.write(passes, offset, value);
            }
            return Ok(None);
        }
        self.consume(
            Packet {
                opcode: header.bits(16..=22) as u8,
                words: payload.collect(),
            },
            passes,
            depth,
        )
    }

    /// Acts on a packet, or gives it back if it is the caller's.
    fn consume(
        &mut self,
        packet: Packet,
        passes: Passes,
        depth: usize,
    ) -> Result<Option<Packet>, Fault> {
        self.registers.are_turnips |= packet.depends_on_pass_or_thread();
        match packet.opcode {
            packet::CONTEXT_REG_BUNCH => self.write_pairs(passes, &packet.words),
            packet::NON_CONTEXT_REG_BUNCH => {
                self.write_pairs(passes, packet.words.get(2..).unwrap_or_default());
            }
            packet::REG_WRITE => self.write_pairs(passes, &packet.head::<3>()?[1..]),
            packet::INDIRECT_BUFFER
            | packet::INDIRECT_BUFFER_PFD
            | packet::INDIRECT_BUFFER_CHAIN => {
                let [low, high, size] = packet.head()?;
                let rest = Buffer {
                    address: join(low, high),
                    size: 4 * u64::from(size.bits(0..=19)),
                };
                let is_jump = packet.opcode == packet::INDIRECT_BUFFER_CHAIN;
                if is_jump {
                    self.pending.pop();
                }
                self.pending.push(Pending::Stream {
                    rest,
                    passes,
                    depth: depth + usize::from(!is_jump),
                });
            }
            packet::SET_DRAW_STATE => self.set_groups(&packet.words, depth),
            packet::SET_MODE => self.groups_run_at_once = packet.head::<1>()?[0].bit(0),
            packet::SET_MARKER => self.set_marker(packet.head::<1>()?[0]),
            _ if !passes.rendering => {}
            _ if packet.is_draw() => {
                self.pending.push(Pending::Draw(packet));
                for id in (0..GROUP_COUNT).rev() {
                    if let Some(group) = self.changed_groups[id].take() {
                        self.run_group(group, depth);
                    }
                }
            }
            _ => return Ok(Some(packet)),
        }
        Ok(None)
    }

    fn write(&mut self, passes: Passes, offset: u32, value: u32) {
        static BASES: LazyLock<[reg::Register; 3]> = LazyLock::new(|| {
            [Stage::Vertex, Stage::Fragment, Stage::Compute].map(|stage| reg::stage(stage).base)
        });
        self.group_binds_shader |= passes.is_group && BASES.contains(&reg::at(offset));
        if passes.rendering {
            self.registers.set(reg::at(offset), value);
        }
        if passes.binning {
            self.binning_registers.set(reg::at(offset), value);
        }
    }

    fn write_pairs(&mut self, passes: Passes, pairs: &[u32]) {
        for pair in pairs.chunks_exact(2) {
            self.write(passes, pair[0], pair[1]);
        }
    }

    fn set_marker(&mut self, marker: u32) {
        const DIRECT_RENDER: u32 = 1;
        const TILE_PHASES: std::ops::RangeInclusive<u32> = 2..=7;
        let mode = match self.registers.generation() {
            8 => marker.bits(0..=6),
            _ => marker.bits(0..=3),
        };
        let is_about_power = marker.bit(8);
        if !is_about_power && (mode == DIRECT_RENDER || TILE_PHASES.contains(&mode)) {
            self.in_gmem_pass = mode != DIRECT_RENDER;
        }
    }

    fn set_groups(&mut self, triples: &[u32], depth: usize) {
        let mut at_once = Vec::new();
        for triple in triples.chunks_exact(3) {
            let group = Group {
                control: triple[0],
                address: join(triple[1], triple[2]),
            };
            let [disable, disable_all, load_now] = [17, 18, 19].map(|bit| group.control.bit(bit));
            let slot = &mut self.changed_groups[group.control.bits(24..=29) as usize];
            *slot = None;
            if disable_all {
                self.changed_groups.fill(None);
            } else if !disable && (load_now || self.groups_run_at_once) {
                at_once.push(group);
            } else if !disable {
                *slot = Some(group);
            }
        }
        for group in at_once.into_iter().rev() {
            self.run_group(group, depth);
        }
    }

    fn run_group(&mut self, Group { control, address }: Group, depth: usize) {
        let [binning, gmem, sysmem] = [20, 21, 22].map(|bit| control.bit(bit));
        let passes = Passes {
            rendering: if self.in_gmem_pass { gmem } else { sysmem },
            binning,
            is_group: true,
        };
        if passes.rendering || passes.binning {
            let rest = Buffer {
                address,
                size: 4 * u64::from(control.bits(0..=15)),
            };
            self.pending.push(Pending::Stream {
                rest,
                passes,
                depth: depth + 1,
            });
        }
    }
}

fn words(bytes: &[u8]) -> impl Iterator<Item = u32> {
    bytes
        .as_chunks()
        .0
        .iter()
        .map(|&word| u32::from_le_bytes(word))
}
