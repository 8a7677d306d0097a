//! Writes Fossilize archives around the modules in `test-vectors/vulkan`.
#![allow(dead_code, reason = "each test program uses its own part")]

use std::io::Write;
use std::path::Path;

use flate2::write::ZlibEncoder;
use flate2::{Compression, Crc};
use serde_json::{Value, json};

pub const MARK: &[u8] = b"\x81FOSSILIZEDB\0\0\0\x06";

/// The hashes of what [`Archive::basic`] holds.
pub const VERTEX: u64 = 0xa1;
pub const FRAGMENT: u64 = 0xa2;
pub const COMPUTE: u64 = 0xa3;
pub const GRAPHICS_LAYOUT: u64 = 0xb1;
pub const COMPUTE_LAYOUT: u64 = 0xb2;
pub const RENDER_PASS: u64 = 0xc1;
pub const BUFFERS: u64 = 0xd1;
pub const PICTURE: u64 = 0xd2;
pub const LIGHTS: u64 = 0xd3;

pub fn module(name: &str) -> Vec<u8> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../test-vectors/vulkan");
    std::fs::read(folder.join(format!("{name}.spv"))).unwrap()
}

pub fn name(hash: u64) -> String {
    format!("{hash:016x}")
}

/// An object with some members added or replaced.
pub fn with(mut object: Value, members: Value) -> Value {
    for (name, value) in members.as_object().unwrap() {
        object[name] = value.clone();
    }
    object
}

pub fn stage(bit: u32, module: u64) -> Value {
    json!({ "flags": 0, "stage": bit, "module": name(module), "name": "main" })
}

pub fn binding(number: u32, kind: u32) -> Value {
    json!({ "binding": number, "descriptorType": kind, "descriptorCount": 1, "stageFlags": 63 })
}

/// A pipeline of `scale.comp`.
pub fn compute() -> Value {
    json!({
        "flags": 0, "layout": name(COMPUTE_LAYOUT), "stage": stage(32, COMPUTE),
        "basePipelineHandle": name(0), "basePipelineIndex": -1,
    })
}

/// A pipeline of `lit.vert` and `lit.frag`.
pub fn graphics() -> Value {
    json!({
        "flags": 0, "layout": name(GRAPHICS_LAYOUT), "renderPass": name(RENDER_PASS), "subpass": 0,
        "stages": [stage(1, VERTEX), stage(16, FRAGMENT)],
        "dynamicState": { "flags": 0, "dynamicState": [0, 1] },
        "vertexInputState": {
            "flags": 0,
            "bindings": [{ "binding": 0, "stride": 16, "inputRate": 0 }],
            "attributes": [{ "location": 0, "binding": 0, "offset": 0, "format": 109 }],
        },
        "inputAssemblyState": { "flags": 0, "topology": 3, "primitiveRestartEnable": 0 },
        "viewportState": { "flags": 0, "viewportCount": 1, "scissorCount": 1 },
        "rasterizationState": {
            "flags": 0, "depthClampEnable": 0, "rasterizerDiscardEnable": 0, "polygonMode": 0,
            "cullMode": 0, "frontFace": 0, "depthBiasEnable": 0, "depthBiasConstantFactor": 0.0,
            "depthBiasClamp": 0.0, "depthBiasSlopeFactor": 0.0, "lineWidth": 1.0,
        },
        "multisampleState": {
            "flags": 0, "rasterizationSamples": 1, "sampleShadingEnable": 0,
            "minSampleShading": 0.0, "alphaToCoverageEnable": 0, "alphaToOneEnable": 0,
        },
        "colorBlendState": {
            "flags": 0, "logicOpEnable": 0, "logicOp": 0, "blendConstants": [0.0, 0.0, 0.0, 0.0],
            "attachments": [{
                "blendEnable": 0, "srcColorBlendFactor": 0, "dstColorBlendFactor": 0,
                "colorBlendOp": 0, "srcAlphaBlendFactor": 0, "dstAlphaBlendFactor": 0,
                "alphaBlendOp": 0, "colorWriteMask": 15,
            }],
        },
    })
}

pub fn attachment() -> Value {
    json!({
        "flags": 0, "format": 37, "samples": 1, "loadOp": 1, "storeOp": 0, "stencilLoadOp": 2,
        "stencilStoreOp": 1, "initialLayout": 0, "finalLayout": 2,
    })
}

/// Its records, each with its header.
#[derive(Clone, Default)]
pub struct Archive {
    pub records: Vec<Vec<u8>>,
}

impl Archive {
    /// All that [`compute`] and [`graphics`] refer to, and no pipeline.
    pub fn basic() -> Self {
        let mut archive = Self::default();
        archive.add_module(VERTEX, &module("lit.vert"));
        archive.add_module(FRAGMENT, &module("lit.frag"));
        archive.add_module(COMPUTE, &module("scale.comp"));
        let set = |bindings: &[Value]| json!({ "flags": 0, "bindings": bindings });
        archive.add("setLayouts", BUFFERS, set(&[binding(0, 6), binding(1, 7)]));
        archive.add("setLayouts", PICTURE, set(&[binding(0, 1)]));
        archive.add("setLayouts", LIGHTS, set(&[binding(3, 6)]));
        archive.add_layout(GRAPHICS_LAYOUT, &[PICTURE, LIGHTS]);
        archive.add_layout(COMPUTE_LAYOUT, &[BUFFERS]);
        let colours = json!([{ "attachment": 0, "layout": 2 }]);
        let subpass = json!({ "flags": 0, "pipelineBindPoint": 0, "colorAttachments": colours });
        let pass = json!({ "flags": 0, "attachments": [attachment()], "subpasses": [subpass] });
        archive.add("renderPasses", RENDER_PASS, pass);
        archive
    }

    pub fn add_application(&mut self, engine: &str, features: Value) {
        let info = json!({
            "engineName": engine, "applicationVersion": 0, "engineVersion": 7,
            "apiVersion": 4206592,
        });
        let json =
            json!({ "version": 6, "applicationInfo": info, "physicalDeviceFeatures": features });
        self.add_record(0, 1, json.to_string().as_bytes());
    }

    pub fn add_layout(&mut self, hash: u64, sets: &[u64]) {
        let layout = json!({
            "flags": 0,
            "setLayouts": Vec::from_iter(sets.iter().copied().map(name)),
            "pushConstantRanges": [{ "stageFlags": 1, "offset": 0, "size": 80 }],
        });
        self.add("pipelineLayouts", hash, layout);
    }

    pub fn add(&mut self, section: &str, hash: u64, object: Value) {
        let tag = match section {
            "samplers" => 1,
            "setLayouts" => 2,
            "pipelineLayouts" => 3,
            "renderPasses" | "renderPasses2" => 5,
            "graphicsPipelines" => 6,
            "computePipelines" => 7,
            _ => 9,
        };
        let json = json!({ "version": 6, section: { name(hash): object } });
        self.add_record(tag, hash, json.to_string().as_bytes());
    }

    pub fn add_module(&mut self, hash: u64, code: &[u8]) {
        let mut varints = Vec::new();
        for &bytes in code.as_chunks().0 {
            let mut word = u32::from_le_bytes(bytes);
            while word > 0x7f {
                varints.push(word as u8 | 0x80);
                word >>= 7;
            }
            varints.push(word as u8);
        }
        let module = json!({
            "flags": 0, "codeSize": code.len(), "varintOffset": 0, "varintSize": varints.len(),
        });
        let json = json!({ "version": 6, "shaderModules": { name(hash): module } }).to_string();
        self.add_record(4, hash, &[json.as_bytes(), &[0], &varints].concat());
    }

    /// Those with an odd hash are packed.
    pub fn add_record(&mut self, tag: u32, hash: u64, payload: &[u8]) {
        let is_packed = hash % 2 == 1;
        let mut stored = payload.to_vec();
        if is_packed {
            let mut packer = ZlibEncoder::new(Vec::new(), Compression::fast());
            packer.write_all(payload).unwrap();
            stored = packer.finish().unwrap();
        }
        let mut checksum = Crc::new();
        checksum.update(&stored);
        let mut record = format!("{tag:024x}{hash:016x}").into_bytes();
        let format = 1 + u32::from(is_packed);
        for number in [
            stored.len() as u32,
            format,
            checksum.sum(),
            payload.len() as u32,
        ] {
            record.extend(number.to_le_bytes());
        }
        record.extend(stored);
        self.records.push(record);
    }

    pub fn bytes(&self) -> Vec<u8> {
        [MARK, &self.records.concat()].concat()
    }
}
