//! Makes a pipeline from the records of an archive.
//!
//! A record is JSON, `{"version":6,"samplers":{HASH:{...}}}`, in which a handle is the hash of
//! another record. A module's JSON is followed by a zero byte, and then by its code.

use std::collections::HashMap;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Value, json};
use shadersim_backend::{Application, Ending, Need, ObjectKind, Pipeline};

use super::archive::{Archive, Tag, VERSIONS};
use super::assembly::{Assembly, lay_out};
use super::encode::Surroundings;
use super::needs::RAY_TRACING;
use super::spirv;

const YCBCR_CONVERSION: u64 = 1_000_156_000;
const YCBCR_CONVERSION_INFO: u64 = 1_000_156_001;
const LIBRARIES: u64 = 1_000_290_000;
const FLAGS_2: u64 = 1_000_470_005;
const ROBUSTNESS_2: u64 = 1_000_286_000;
const IMAGE_ROBUSTNESS: u64 = 1_000_335_000;

/// Bits of a pipeline's flags.
pub const CAPTURE_STATISTICS: u64 = 1 << 6;
const LINK_TIME_OPTIMIZATION: u64 = 1 << 10;
pub const LIBRARY: u64 = 1 << 11;
/// Those that only say how to compile it: as a derivative, with its internal representations, only
/// if it is cached, up to the first failure, or with its binary kept.
const MANNER: u64 = 1 << 2 | 1 << 7 | 1 << 8 | 1 << 9;
const MANNER_2: u64 = MANNER | 1 << 31;

/// A pipeline has at most four parts, so its libraries need nest no deeper.
const MAX_DEPTH: usize = 8;
/// The most JSON that a record may have. Parsed, it takes some 30 times the room.
const MAX_JSON_SIZE: usize = 2 << 20;
/// The most that all the create-infos and modules of a pipeline may take.
const MAX_PIPELINE_SIZE: usize = 64 << 20;

impl Tag {
    fn noun(self) -> &'static str {
        match self {
            Self::Application => "application info",
            Self::Sampler => "sampler",
            Self::SetLayout => "descriptor set layout",
            Self::PipelineLayout => "pipeline layout",
            Self::Module => "shader module",
            Self::RenderPass => "render pass",
            Self::GraphicsPipeline | Self::ComputePipeline | Self::RayTracingPipeline => "pipeline",
        }
    }

    /// The keys under which a record of this kind may have its object.
    fn sections(self) -> &'static [(&'static str, ObjectKind)] {
        match self {
            Self::Sampler => &[("samplers", ObjectKind::Sampler)],
            Self::SetLayout => &[("setLayouts", ObjectKind::DescriptorSetLayout)],
            Self::PipelineLayout => &[("pipelineLayouts", ObjectKind::PipelineLayout)],
            Self::Module => &[("shaderModules", ObjectKind::ShaderModule)],
            Self::RenderPass => &[
                ("renderPasses", ObjectKind::RenderPass),
                ("renderPasses2", ObjectKind::RenderPass2),
            ],
            Self::GraphicsPipeline => &[("graphicsPipelines", ObjectKind::GraphicsPipeline)],
            Self::ComputePipeline => &[("computePipelines", ObjectKind::ComputePipeline)],
            Self::Application | Self::RayTracingPipeline => &[],
        }
    }
}

/// A record that has been read.
struct Record {
    tag: Tag,
    hash: u64,
    json: Value,
    /// What follows the JSON.
    binary: Vec<u8>,
}

fn damaged(tag: Tag, hash: u64, why: impl std::fmt::Display) -> Ending {
    Ending::Unreadable(format!("the {} {hash:016x}: {why}", tag.noun()))
}

impl Record {
    fn read(archive: &Archive, tag: Tag, hash: u64) -> Result<Self, Ending> {
        let mut text = archive
            .read(tag, hash)
            .map_err(|error| damaged(tag, hash, error))?
            .ok_or_else(|| damaged(tag, hash, "the archive has no whole record of it"))?;
        let end = memchr::memchr(0, &text).unwrap_or(text.len());
        if end > MAX_JSON_SIZE {
            let why = format!("it has over {} MiB of JSON", MAX_JSON_SIZE >> 20);
            return Err(damaged(tag, hash, why));
        }
        let json: Value =
            serde_json::from_slice(&text[..end]).map_err(|error| damaged(tag, hash, error))?;
        let version = json["version"].as_u64();
        let version = version.ok_or_else(|| damaged(tag, hash, "it states no version"))?;
        if !VERSIONS.contains(&version) {
            let what = format!("version {version} of Fossilize's records");
            return Err(Ending::Unsupported(what));
        }
        text.drain(..text.len().min(end + 1));
        Ok(Self {
            tag,
            hash,
            json,
            binary: text,
        })
    }

    fn take_object(&mut self) -> Result<(ObjectKind, Value), Ending> {
        let name = format!("{:016x}", self.hash);
        for &(section, kind) in self.tag.sections() {
            let object = self.json.get_mut(section).and_then(|it| it.get_mut(&name));
            if let Some(object) = object.filter(|object| object.is_object()) {
                return Ok((kind, object.take()));
            }
        }
        Err(self.damaged("its record holds something else"))
    }

    fn damaged(&self, why: impl std::fmt::Display) -> Ending {
        damaged(self.tag, self.hash, why)
    }

    /// The code of a module.
    fn code(&self, module: &Value) -> Result<Vec<u32>, Ending> {
        let number = |name: &str| usize::try_from(module[name].as_u64()?).ok();
        let words = match module["code"].as_str() {
            Some(text) => BASE64_STANDARD
                .decode(text)
                .ok()
                .and_then(|it| spirv::words(&it)),
            None => number("varintOffset")
                .zip(number("varintSize"))
                .and_then(|(offset, size)| varints(self.binary.get(offset..)?.get(..size)?)),
        };
        let words = words
            .filter(|words| Some(4 * words.len()) == number("codeSize"))
            .ok_or_else(|| self.damaged("its code does not have the stated size"))?;
        spirv::Module::parse(&words).map_err(|why| self.damaged(why))?;
        Ok(words)
    }
}

/// Each word has 7 bits to a byte, the lowest first. Bit 7 says that more follow.
fn varints(bytes: &[u8]) -> Option<Vec<u32>> {
    let word = |digits: &[u8]| {
        let is_whole = digits.len() <= 5 && digits.last()? & 0x80 == 0;
        let add = |word: u64, digit: &u8| word << 7 | u64::from(digit & 0x7f);
        u32::try_from(digits.iter().rev().fold(0, add))
            .ok()
            .filter(|_| is_whole)
    };
    let words = bytes.split_inclusive(|byte| byte & 0x80 == 0);
    words.take(MAX_PIPELINE_SIZE / 4).map(word).collect()
}

/// The structure of some type in a `pNext` chain, or null.
fn link(json: &Value, number: u64) -> &Value {
    let mut links = json["pNext"].as_array().into_iter().flatten();
    let found = links.find(|link| link["sType"] == number);
    found.unwrap_or(&Value::Null)
}

fn links_mut(json: &mut Value, number: u64) -> impl Iterator<Item = &mut Value> {
    let links = json.get_mut("pNext").and_then(Value::as_array_mut);
    let links = links.into_iter().flatten();
    links.filter(move |link| link["sType"] == number)
}

/// What an application info says. Of the device's features, only robustness changes the code.
pub fn application(archive: &Archive, hash: u64) -> Result<Application, Ending> {
    let json = Record::read(archive, Tag::Application, hash)?.json;
    let info = &json["applicationInfo"];
    let features = &json["physicalDeviceFeatures"];
    let number = |value: &Value| value.as_u64().unwrap_or(0) as u32;
    let has = |structure, name: &str| number(&link(features, structure)[name]) != 0;
    Ok(Application {
        name: info["applicationName"].as_str().map(str::to_owned),
        version: number(&info["applicationVersion"]),
        engine_name: info["engineName"].as_str().map(str::to_owned),
        engine_version: number(&info["engineVersion"]),
        api_version: number(&info["apiVersion"]),
        robust_buffer_access: number(&features["robustBufferAccess"]) != 0,
        robust_buffer_access2: has(ROBUSTNESS_2, "robustBufferAccess2"),
        robust_image_access: has(IMAGE_ROBUSTNESS, "robustImageAccess"),
        robust_image_access2: has(ROBUSTNESS_2, "robustImageAccess2"),
        null_descriptor: has(ROBUSTNESS_2, "nullDescriptor"),
    })
}

/// `None` for a pipeline that compiles no shader: a library of fixed-function state, or a plain
/// link of libraries, whose code is theirs.
pub fn pipeline(archive: &Archive, tag: Tag, hash: u64) -> Result<Option<Pipeline>, Ending> {
    let mut gathering = Gathering {
        archive,
        assembly: Assembly::default(),
        indices: HashMap::new(),
        depth: 0,
        size: 0,
    };
    if tag == Tag::RayTracingPipeline {
        gathering.need(Need::Extension(RAY_TRACING));
        return Ok(Some(gathering.assembly.0));
    }
    let mut record = Record::read(archive, tag, hash)?;
    let (kind, json) = record.take_object()?;
    let flags = link(&json, FLAGS_2).get("flags").unwrap_or(&json["flags"]);
    let is_optimized = flags.as_u64().unwrap_or(0) & LINK_TIME_OPTIMIZATION != 0;
    let has_own_stages = kind == ObjectKind::ComputePipeline || json["stages"].get(0).is_some();
    let is_part = !link(&json, LIBRARIES).is_null() || flags.as_u64().unwrap_or(0) & LIBRARY != 0;
    gathering.add(&record, kind, json)?;

    let pipeline = gathering.assembly.0;
    let mut kinds = pipeline.objects.iter().map(|object| object.kind);
    let has_modules = kinds.any(|kind| kind == ObjectKind::ShaderModule);
    if !has_own_stages && !is_part {
        return Err(record.damaged("it has no shader"));
    }
    Ok((has_own_stages || is_optimized && has_modules).then_some(pipeline))
}

/// Follows the handles of a pipeline through its archive.
struct Gathering<'a> {
    archive: &'a Archive,
    assembly: Assembly,
    /// Of the records that have been added.
    indices: HashMap<(Tag, u64), usize>,
    depth: usize,
    size: usize,
}

impl Gathering<'_> {
    fn add(&mut self, record: &Record, kind: ObjectKind, mut json: Value) -> Result<usize, Ending> {
        let index = if kind == ObjectKind::ShaderModule {
            self.assembly.add_module(&record.code(&json)?)
        } else {
            self.prepare(kind, &mut json)?;
            let info = lay_out(kind, &json, self)?;
            self.assembly.push(kind, info)
        };
        self.size += self.assembly.0.objects[index].info.bytes.len();
        if self.size > MAX_PIPELINE_SIZE {
            let why = format!("the pipeline takes over {} MiB", MAX_PIPELINE_SIZE >> 20);
            return Err(Ending::Unreadable(why));
        }
        Ok(index)
    }

    /// Turns what Fossilize has stored into what the driver is to get.
    fn prepare(&mut self, kind: ObjectKind, json: &mut Value) -> Result<(), Ending> {
        let adjust = |owner: &mut Value, manner: u64| {
            if let Some(flags) = owner["flags"].as_u64() {
                owner["flags"] = json!(flags & !manner | CAPTURE_STATISTICS);
            }
        };
        match kind {
            ObjectKind::GraphicsPipeline | ObjectKind::ComputePipeline => {
                adjust(json, MANNER);
                for link in links_mut(json, FLAGS_2) {
                    adjust(link, MANNER_2);
                }
            }
            // The create-info of a conversion stands in the place of its handle.
            ObjectKind::Sampler => {
                for link in links_mut(json, YCBCR_CONVERSION) {
                    let index = self
                        .assembly
                        .add(ObjectKind::SamplerYcbcrConversion, link)?;
                    *link = json!({ "sType": YCBCR_CONVERSION_INFO, "conversion": index });
                }
            }
            _ => {}
        }
        Ok(())
    }
}

impl Surroundings for Gathering<'_> {
    fn object(&mut self, kind: ObjectKind, handle: &Value) -> Result<Option<usize>, Ending> {
        let malformed = || Ending::Unreadable(format!("{handle} is no hash of a {kind:?}"));
        let tag = match kind {
            ObjectKind::Sampler => Tag::Sampler,
            ObjectKind::DescriptorSetLayout => Tag::SetLayout,
            ObjectKind::PipelineLayout => Tag::PipelineLayout,
            ObjectKind::ShaderModule => Tag::Module,
            ObjectKind::RenderPass | ObjectKind::RenderPass2 => Tag::RenderPass,
            ObjectKind::GraphicsPipeline => Tag::GraphicsPipeline,
            ObjectKind::ComputePipeline => Tag::ComputePipeline,
            ObjectKind::SamplerYcbcrConversion => {
                let objects = &self.assembly.0.objects;
                let is_one = |&index: &usize| objects.get(index).is_some_and(|it| it.kind == kind);
                let index = handle.as_u64().map(|index| index as usize);
                return index.filter(is_one).map(Some).ok_or_else(malformed);
            }
        };
        let hash = handle.as_str().map(|text| u64::from_str_radix(text, 16));
        let hash = hash.and_then(Result::ok).ok_or_else(malformed)?;
        if hash == 0 && !matches!(tag, Tag::Module | Tag::GraphicsPipeline) {
            return Ok(None);
        }
        if let Some(&index) = self.indices.get(&(tag, hash)) {
            return Ok(Some(index));
        }
        if self.depth == MAX_DEPTH {
            return Err(damaged(tag, hash, "its libraries nest too deeply"));
        }
        let mut record = Record::read(self.archive, tag, hash)?;
        let (kind, json) = record.take_object()?;
        self.depth += 1;
        let index = self.add(&record, kind, json)?;
        self.depth -= 1;
        self.indices.insert((tag, hash), index);
        Ok(Some(index))
    }

    fn need(&mut self, need: Need) {
        self.assembly.need(need);
    }
}
