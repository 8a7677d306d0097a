//! Command streams that the tests build themselves. Real Mesa's are replayed from `test-vectors/`.

use super::Device;
use super::scan::Scanner;
use super::stream::packet::*;
use super::stream::{Walker, reg};
use crate::gpu::Job;
use crate::ir3::{Profile, Shader};
use crate::machine::{Buffer, Memory};
use crate::{Fault, RunOptions, Stage};

/// Streams and shaders lie from the start of memory, and this is free for data.
const DATA: u32 = 0x8000;
const SIZE: u64 = 0x10000;
const BINNING: u32 = 1 << 20;
const SYSMEM: u32 = 1 << 22;

fn a618() -> &'static Profile {
    Profile::find("a618").unwrap()
}

fn set(offset: u32, values: &[u32]) -> Vec<u32> {
    [&[4 << 28 | offset << 8 | values.len() as u32], values].concat()
}

fn packet(opcode: u8, words: &[u32]) -> Vec<u32> {
    [
        &[7 << 28 | u32::from(opcode) << 16 | words.len() as u32],
        words,
    ]
    .concat()
}

fn fence(value: u32) -> Vec<u32> {
    packet(EVENT_WRITE, &[4, DATA, 0, value])
}

fn group(id: u32, passes: u32, stream: Buffer) -> Vec<u32> {
    packet(
        SET_DRAW_STATE,
        &[
            id << 24 | passes | (stream.size / 4) as u32,
            stream.address as u32,
            0,
        ],
    )
}

fn draw() -> Vec<u32> {
    packet(DRAW_INDX_OFFSET, &[0x84, 1, 3])
}

struct Bench {
    memory: Memory,
    next: u64,
}

impl Bench {
    fn new() -> Self {
        let mut memory = Memory::private().unwrap();
        memory.set_buffers(&[Buffer {
            address: 0,
            size: SIZE,
        }]);
        Self {
            memory,
            next: 0x100,
        }
    }

    fn place(&mut self, bytes: &[u8]) -> Buffer {
        let buffer = Buffer {
            address: self.next,
            size: bytes.len() as u64,
        };
        self.memory
            .write(buffer.address, bytes.len())
            .unwrap()
            .copy_from_slice(bytes);
        self.next += buffer.size.next_multiple_of(0x100);
        buffer
    }

    fn stream(&mut self, packets: &[Vec<u32>]) -> Buffer {
        self.place(
            &packets
                .concat()
                .into_iter()
                .flat_map(u32::to_le_bytes)
                .collect::<Vec<_>>(),
        )
    }

    /// The register writes that bind a vertex shader.
    fn vertex_shader(&mut self, text: &str) -> Vec<u32> {
        let code = self.place(&Shader::assemble(a618(), text).unwrap().encode().unwrap());
        [
            set(0xa81c, &[code.address as u32, 0]),
            set(0xa823, &[1 << 8, 1]),
        ]
        .concat()
    }

    fn run(&mut self, device: &mut Device, packets: &[Vec<u32>]) -> Result<(), Fault> {
        let job = Job::Adreno(vec![self.stream(packets)]);
        device.run(&mut self.memory, &job)
    }
}

fn device() -> Device {
    Device::new(a618(), RunOptions::default())
}

#[test]
fn a_group_runs_at_the_next_draw_in_its_own_pass() {
    let mut bench = Bench::new();
    let [replaced, rendering, binning] =
        [1, 2, 3].map(|value| bench.stream(&[set(0xa00e, &[value])]));
    let groups = [
        group(1, SYSMEM, replaced),
        group(1, SYSMEM, rendering),
        group(2, BINNING, binning),
    ]
    .concat();
    let mut walker = Walker::new(6);
    walker.start(bench.stream(&[groups, packet(NOP, &[]), draw()]));
    let mut next = || {
        let opcode = walker
            .next(&bench.memory)
            .unwrap()
            .map(|packet| packet.opcode);
        (
            opcode,
            [&walker.registers, &walker.binning_registers]
                .map(|file| file.get(reg::VFD_INDEX_OFFSET)),
        )
    };
    assert_eq!(
        [next(), next(), next()],
        [
            (Some(NOP), [0, 0]),
            (Some(DRAW_INDX_OFFSET), [2, 3]),
            (None, [2, 3])
        ]
    );
}

#[test]
fn an_unknown_packet_is_named_and_the_fence_still_signals() {
    let mut bench = Bench::new();
    let outcome = bench.run(
        &mut device(),
        &[packet(0x7e, &[]), packet(REG_TEST, &[0]), fence(7)],
    );
    assert_eq!(outcome, Err(Fault::unsupported("packet 0x7e")));
    assert_eq!(bench.memory.read_u32(DATA.into()), Ok(7));
}

#[test]
fn a_wait_that_is_never_met_is_a_timeout() {
    let mut bench = Bench::new();
    let wait_for = |value| packet(WAIT_REG_MEM, &[0x13, DATA, 0, value, u32::MAX, 0]);
    assert_eq!(bench.run(&mut device(), &[fence(7), wait_for(7)]), Ok(()));
    let mut device = device();
    assert_eq!(bench.run(&mut device, &[wait_for(8), fence(9)]), Ok(()));
    assert!(device.is_waiting() && !device.can_go_on(&bench.memory));
    let outcome = device.run(&mut bench.memory, &Job::RESUME);
    assert!(matches!(outcome, Err(Fault::Timeout(_))) && !device.is_waiting());
    assert_eq!(bench.memory.read_u32(DATA.into()), Ok(9));
}

#[test]
fn a_failed_condition_and_the_binning_thread_are_passed_over() {
    let mut bench = Bench::new();
    let mut device = Device::new(Profile::find("a750").unwrap(), RunOptions::default());
    let store = |place: u32| packet(MEM_WRITE, &[DATA + 4 * place, 0, 1]);
    let only_if =
        |control: u32, place| [packet(COND_REG_EXEC, &[control, 4]), store(place)].concat();
    let job = [
        only_if(3 << 28 | 1 << 26, 0),
        only_if(3 << 28 | 1 << 27, 1),
        packet(REG_TEST, &[1 << 31, 0b110, 0b100]),
        only_if(1 << 28 | 1 << 18, 2),
        only_if(1 << 28 | 2 << 18, 3),
        packet(THREAD_CONTROL, &[2]),
        store(4),
        packet(THREAD_CONTROL, &[3]),
        store(5),
    ];
    bench.run(&mut device, &job).unwrap();
    assert_eq!(
        bench.memory.read_words(DATA.into(), 6).unwrap(),
        [0, 1, 0, 1, 0, 1]
    );
}

#[test]
fn a_draw_counted_by_feedback_has_a_vertex_for_each_record() {
    // The counter and the stride of five records of 12 bytes, as the GL driver gives them.
    for (gpu, discard, counter) in [("a618", 0x9980, 15), ("a750", 0x9107, 60)] {
        let mut bench = Bench::new();
        let mut device = Device::new(Profile::find(gpu).unwrap(), RunOptions::default());
        let job = [
            packet(MEM_WRITE, &[DATA, 0, counter]),
            set(discard, &[1 << 2]),
            bench.vertex_shader("end"),
            packet(DRAW_AUTO, &[0xc1, 1, DATA, 0, 0, 3]),
        ];
        bench.run(&mut device, &job).unwrap();
        assert_eq!(device.take_report().shaders[0].invocations, 5, "{gpu}");
    }
}

#[test]
fn descriptors_in_a_packet_are_refused() {
    let load = packet(LOAD_STATE6_FRAG, &[1 << 22 | 4 << 18, 0, 0, 0, 0, 0, 0]);
    let outcome = Bench::new().run(&mut device(), &[load]);
    assert!(
        outcome
            .unwrap_err()
            .to_string()
            .contains("carries descriptors")
    );
}

#[test]
fn a_stream_that_calls_itself_is_refused() {
    let mut bench = Bench::new();
    let call = packet(INDIRECT_BUFFER, &[bench.next as u32, 0, 8]);
    let outcome = bench.run(&mut device(), &[call.clone(), call]);
    assert_eq!(
        outcome,
        Err(Fault::unsupported(
            "command streams nested more than 8 deep"
        ))
    );
}

#[test]
fn shaders_are_told_apart_by_content_and_not_by_address() {
    let mut bench = Bench::new();
    let mut device = device();
    let discard = set(0x9980, &[1 << 2]);
    let [first, copy, other] = ["end", "end", "nop\nend"].map(|text| bench.vertex_shader(text));
    bench
        .run(
            &mut device,
            &[discard, first, draw(), copy, draw(), other, draw()],
        )
        .unwrap();
    let invocations: Vec<_> = device
        .take_report()
        .shaders
        .iter()
        .map(|shader| shader.invocations)
        .collect();
    assert_eq!(invocations, [6, 3]);
    assert!(device.take_report().shaders.is_empty());
}

#[test]
fn a_scan_goes_on_past_a_missing_buffer() {
    let mut bench = Bench::new();
    let [rendering, binning] = ["end", "nop\nend"]
        .map(|text| bench.vertex_shader(text))
        .map(|set| bench.stream(&[set]));
    let missing = packet(INDIRECT_BUFFER, &[SIZE as u32, 0, 1]);
    let stream = bench.stream(&[
        missing,
        group(1, SYSMEM, rendering),
        group(2, BINNING, binning),
        draw(),
        draw(),
    ]);
    let scan = Scanner::new(a618(), 0).scan(&bench.memory, stream);
    let stages: Vec<_> = scan.shaders.iter().map(|shader| shader.stage).collect();
    assert_eq!(stages, [Some(Stage::Vertex), Some(Stage::Binning)]);
    assert_eq!(
        scan.skipped,
        [Fault::OutOfBounds {
            address: SIZE,
            size: 4
        }]
    );
}

#[test]
fn a_fill_changes_its_rectangle_and_nothing_else() {
    let mut bench = Bench::new();
    let destination = [
        set(0x8c17, &[0x30, DATA, 0, 1]),
        set(0x8405, &[1 << 16 | 1, 1 << 16 | 2]),
    ]
    .concat();
    let fill = [
        set(0x8c00, &[1 << 7]),
        set(0x8c2c, &[1, 2, 3, 4]),
        packet(BLIT, &[3]),
    ]
    .concat();
    bench.run(&mut device(), &[destination, fill]).unwrap();
    assert_eq!(
        bench.memory.read_words(u64::from(DATA) + 64, 4).unwrap(),
        [0, 0x0403_0201, 0x0403_0201, 0]
    );
    assert_eq!(bench.memory.read_words(DATA.into(), 4).unwrap(), [0; 4]);
}

#[test]
fn a_stream_that_jumps_to_itself_is_a_timeout() {
    let mut bench = Bench::new();
    let mut device = Device::new(
        a618(),
        RunOptions {
            cycle_limit: 100,
            ..RunOptions::default()
        },
    );
    let jump = packet(INDIRECT_BUFFER_CHAIN, &[bench.next as u32, 0, 4]);
    assert_eq!(
        bench.run(&mut device, &[jump]),
        Err(Fault::Timeout(
            "a command stream runs on without end".into()
        ))
    );
}

#[test]
fn a_draw_of_countless_instances_is_a_timeout() {
    let mut bench = Bench::new();
    let mut device = Device::new(
        a618(),
        RunOptions {
            cycle_limit: 100,
            ..RunOptions::default()
        },
    );
    let job = [
        set(0x9980, &[1 << 2]),
        bench.vertex_shader("end"),
        packet(DRAW_INDX_OFFSET, &[0x84, u32::MAX, 3]),
    ];
    assert_eq!(
        bench.run(&mut device, &job),
        Err(Fault::Timeout(
            "the job takes more than 25600 cycles in all".into()
        ))
    );
}
