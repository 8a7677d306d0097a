//! What turnip says of a pipeline's shaders, through `VK_KHR_pipeline_executable_properties`.

use byteorder::{ByteOrder, LittleEndian};
use shadersim::Stage;
use shadersim_backend::{Executable, Structures};

use super::device::{Device, room_for, text_in};
use crate::client::{Answer, Argument, arguments};

/// `VkStructureType`.
const PIPELINE_INFO: u32 = 1_000_269_001;
const EXECUTABLE_INFO: u32 = 1_000_269_003;

/// An array that a call fills: the `sType` and the size of an element, and how many fit.
struct List {
    function: &'static str,
    element: u32,
    size: usize,
    room: u32,
}

const PROPERTIES: List = List {
    function: "vkGetPipelineExecutablePropertiesKHR",
    element: 1_000_269_002,
    size: 536,
    room: 8,
};
const STATISTICS: List = List {
    function: "vkGetPipelineExecutableStatisticsKHR",
    element: 1_000_269_004,
    size: 544,
    room: 64,
};
/// The formats of a statistic.
const BOOLEAN: u32 = 0;
const FLOAT: u32 = 3;

pub(super) fn of(device: &mut Device, pipeline: u64) -> Answer<Vec<Executable>> {
    let about = |structure, index: u32| {
        let mut info = Structures::default();
        info.begin(structure, 32);
        info.put(16, &pipeline.to_le_bytes());
        info.put_word(24, index);
        info
    };
    let mut executables = Vec::new();
    for (index, properties) in (0..).zip(PROPERTIES.ask(device, &about(PIPELINE_INFO, 0))?) {
        let Some(stage) = stage_named(&text_in(&properties[20..])) else {
            continue;
        };
        let statistics = STATISTICS.ask(device, &about(EXECUTABLE_INFO, index))?;
        executables.push(Executable {
            stage,
            subgroup_size: LittleEndian::read_u32(&properties[532..]),
            statistics: statistics.iter().filter_map(|it| statistic(it)).collect(),
        });
    }
    Ok(executables)
}

impl List {
    fn ask(&self, device: &mut Device, info: &Structures) -> Answer<Vec<Vec<u8>>> {
        let room = room_for(self.room);
        let mut elements = Structures::default();
        for _ in 0..self.room {
            elements.begin(self.element, self.size);
        }
        let [count, list] = [&room, &elements].map(Argument::Exchanged);
        let reply = device.call(self.function, arguments![device.handle, info, count, list])?;
        let elements = reply.output[room.bytes.len()..].chunks(self.size);
        let count = reply.first_output() as usize;
        Ok(elements.take(count).map(<[u8]>::to_vec).collect())
    }
}

fn stage_named(name: &str) -> Option<Stage> {
    Some(match name {
        "VS" => Stage::Vertex,
        "Binning VS" => Stage::Binning,
        "TCS" => Stage::TessControl,
        "TES" => Stage::TessEval,
        "GS" => Stage::Geometry,
        "FS" => Stage::Fragment,
        "CS" => Stage::Compute,
        _ => return None,
    })
}

fn statistic(bytes: &[u8]) -> Option<(String, u64)> {
    let value = match LittleEndian::read_u32(&bytes[528..]) {
        BOOLEAN => LittleEndian::read_u32(&bytes[536..]).into(),
        FLOAT => return None,
        _ => LittleEndian::read_u64(&bytes[536..]),
    };
    Some((text_in(&bytes[16..]), value))
}
