//! Fossilize archives and modules of SPIR-V give their pipelines, whole or damaged.

#[path = "common/fossils.rs"]
mod fossils;

use std::collections::BTreeMap;
use std::fs;
use std::io::Write;
use std::sync::Arc;

use flate2::write::GzEncoder;
use rand::Rng;
use rand::seq::{IndexedRandom, SliceRandom};
use serde_json::{Value, json};
use shadersim::Stage;
use shadersim_backend::{Ending, Need, ObjectKind, Pipeline, Structures};
use shadersim_input::{Hints, Input, InputPath, Pipelines, Shard, expand};
use shadersim_seeds::for_each_seed;

use self::fossils::*;

const MODULES: [&str; 6] = [
    "lit.vert",
    "lit.frag",
    "scale.comp",
    "fan.geom",
    "patch.tesc",
    "patch.tese",
];

/// All that a file gives.
#[derive(Debug, PartialEq)]
struct Read {
    troubles: Vec<String>,
    pipelines: BTreeMap<String, Result<Option<Pipeline>, Ending>>,
}

fn read_path(path: InputPath) -> Read {
    let hints = Hints::default();
    let file = Arc::new(Pipelines::open(Input::read(path).unwrap()));
    let troubles = file.rejections(&hints).into_iter();
    let unread = file.unread(&hints);
    Read {
        troubles: troubles.map(|it| it.ending.to_string()).collect(),
        pipelines: unread
            .map(|it| (it.label.pipeline.clone().unwrap(), it.read()))
            .collect(),
    }
}

fn read_as(name: &str, bytes: &[u8]) -> Read {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join(name);
    fs::write(&path, bytes).unwrap();
    read_path(InputPath::named(&path))
}

fn read(bytes: &[u8]) -> Read {
    read_as("a.foz", bytes)
}

/// What becomes of a pipeline beside the basic records.
fn outcome(section: &str, pipeline: Value) -> Result<Option<Pipeline>, Ending> {
    let mut archive = Archive::basic();
    archive.add(section, 1, pipeline);
    read(&archive.bytes()).pipelines.pop_first().unwrap().1
}

fn several() -> Archive {
    let mut archive = Archive::basic();
    archive.add("graphicsPipelines", 3, graphics());
    for hash in [1, 2, 4, 5] {
        archive.add("computePipelines", hash, compute());
    }
    archive
}

fn word(info: &Structures, place: usize) -> usize {
    u32::from_le_bytes(*info.bytes[place..].first_chunk().unwrap()) as usize
}

#[test]
fn a_pipeline_comes_laid_out_after_all_that_it_refers_to() {
    let entries = json!([{ "constantID": 9, "offset": 0, "size": 4 }]);
    let constants = json!({ "dataSize": 4, "data": "AQIDBA==", "mapEntries": entries });
    let lanes = json!([{ "sType": 1000225001, "requiredSubgroupSize": 128 }]);
    let more = json!({ "specializationInfo": constants, "pNext": lanes });
    // As a derivative, and only if it is cached.
    let members = json!({ "stage": with(stage(32, COMPUTE), more), "flags": 0x104 });
    let pipeline = outcome("computePipelines", with(compute(), members));
    let Pipeline { objects, needs, .. } = pipeline.unwrap().unwrap();

    let kinds = Vec::from_iter(objects.iter().map(|object| object.kind));
    use ObjectKind::*;
    assert_eq!(
        kinds,
        [
            ShaderModule,
            DescriptorSetLayout,
            PipelineLayout,
            ComputePipeline
        ]
    );
    let code = module("scale.comp");
    let of_module = &objects[0].info;
    assert_eq!(of_module.bytes[word(of_module, 32)..][..code.len()], code);

    let info = &objects[3].info;
    assert_eq!(
        [word(info, 0), word(info, 16), word(info, 24)],
        [29, 0x40, 18]
    );
    assert_eq!(info.handles, [(48, 0), (72, 2)]);
    assert_eq!(&info.bytes[word(info, 56)..][..5], b"main\0");
    assert_eq!(word(info, word(info, 32) + 16), 128);
    let constants = word(info, 64);
    assert_eq!(word(info, word(info, constants + 8)), 9);
    assert_eq!(word(info, word(info, constants + 24)), 0x0403_0201);
    assert!(needs.contains(&Need::SubgroupSize(128)) && needs.contains(&Need::PushConstants(80)));
}

#[test]
fn the_application_goes_with_each_pipeline() {
    let mut archive = several();
    let second = json!({
        "sType": 1000286000, "robustBufferAccess2": 1, "robustImageAccess2": 0, "nullDescriptor": 1,
    });
    archive.add_application(
        "DXVK",
        json!({ "robustBufferAccess": 1, "pNext": [second] }),
    );
    let pipeline = read(&archive.bytes()).pipelines.pop_first().unwrap().1;
    let application = pipeline.unwrap().unwrap().application;
    assert_eq!(application.engine_name.as_deref(), Some("DXVK"));
    assert!(application.robust_buffer_access && application.robust_buffer_access2);
    assert!(application.null_descriptor && !application.robust_image_access2);
}

#[test]
fn what_is_not_understood_is_unsupported_by_name() {
    let cases = [
        (
            json!({ "pNext": [{ "sType": 1000999000 }] }),
            "sType 1000999000",
        ),
        (
            json!({ "newState": {} }),
            "`newState` in a GraphicsPipeline",
        ),
        (
            json!({ "dynamicState": { "flags": 0, "dynamicState": [1000455030] } }),
            "the dynamic state 1000455030",
        ),
    ];
    for (members, words) in cases {
        let ending = outcome("graphicsPipelines", with(graphics(), members)).unwrap_err();
        assert!(
            matches!(&ending, Ending::Unsupported(what) if what.contains(words)),
            "{ending}"
        );
    }
    let mut newer = several().bytes();
    newer[15] = 7;
    assert_eq!(read(&newer).troubles, ["version 7 of Fossilize's archives"]);
}

#[test]
fn a_malformed_pipeline_is_an_error_that_names_the_cause() {
    let viewports = json!({ "flags": 0, "viewportCount": 1, "scissorCount": 0, "viewports": [] });
    let itself = json!([{ "sType": 1000290000, "libraries": [name(1)] }]);
    let cases = [
        (
            json!({ "layout": name(0x77) }),
            "the pipeline layout 0000000000000077",
        ),
        (
            json!({ "subpass": "one" }),
            "`subpass` of a GraphicsPipeline",
        ),
        (json!({ "viewportState": viewports }), "`viewportCount`"),
        (json!({ "stages": [] }), "it has no shader"),
        (json!({ "pNext": itself }), "nest too deeply"),
    ];
    for (members, words) in cases {
        let ending = outcome("graphicsPipelines", with(graphics(), members)).unwrap_err();
        assert!(
            matches!(&ending, Ending::Unreadable(why) if why.contains(words)),
            "{ending}"
        );
    }
}

#[test]
fn a_link_of_libraries_counts_only_if_it_compiles_anew() {
    let mut archive = Archive::basic();
    archive.add(
        "graphicsPipelines",
        1,
        with(graphics(), json!({ "flags": 0x800 })),
    );
    for (hash, flags) in [(2, 0), (3, 0x400)] {
        let libraries = json!([{ "sType": 1000290000, "libraries": [name(1)] }]);
        let link = json!({ "flags": flags, "stages": null, "pNext": libraries });
        archive.add("graphicsPipelines", hash, with(graphics(), link));
    }
    let pipelines = read(&archive.bytes()).pipelines.into_values();
    let compiles = Vec::from_iter(pipelines.map(|it| it.unwrap().is_some()));
    assert_eq!(compiles, [true, false, true]);
}

#[test]
fn order_repeats_joining_and_gzip_change_nothing() {
    let whole = read(&several().bytes());
    assert_eq!((whole.troubles.len(), whole.pipelines.len()), (0, 5));
    for_each_seed(5, |rng| {
        let mut archive = several();
        archive.records.shuffle(rng);
        let joined = [archive.bytes(), several().bytes()].concat();
        assert_eq!(read(&joined), whole);
        let mut packer = GzEncoder::new(Vec::new(), flate2::Compression::fast());
        packer.write_all(&joined).unwrap();
        assert_eq!(read_as("any name", &packer.finish().unwrap()), whole);
    });
}

#[test]
fn shards_share_the_pipelines_and_one_tells_of_the_damage() {
    let folder = tempfile::tempdir().unwrap();
    let mut archive = Archive::basic();
    for hash in 1..=30 {
        archive.add("computePipelines", hash, compute());
    }
    archive.records.push(b"000".to_vec());
    fs::write(folder.path().join("a.foz"), archive.bytes()).unwrap();
    let mut names = Vec::new();
    let mut troubles = 0;
    for index in 0..3 {
        let shard = Shard { index, count: 3 };
        let read = read_path(expand(&[folder.path().into()], Some(shard)).own.remove(0));
        assert!(!read.pipelines.is_empty());
        names.extend(read.pipelines.into_keys());
        troubles += read.troubles.len();
    }
    names.sort();
    assert_eq!((names, troubles), ((1..=30).map(name).collect(), 1));
}

#[test]
fn damaged_archives_give_their_whole_records_and_an_error() {
    for_each_seed(100, |rng| {
        let mut archive = several();
        archive.records.shuffle(rng);
        let victim = rng.random_range(0..archive.records.len());
        let mut others = archive.clone();
        others.records.remove(victim);

        let record = &mut archive.records[victim];
        let place = rng.random_range(56..record.len());
        match rng.random_range(0..4) {
            0 => record.truncate(rng.random_range(1..record.len())),
            1 => record[place] ^= 1 << rng.random_range(0..8),
            2 => record[rng.random_range(40..52)] ^= 1 << rng.random_range(0..8),
            _ => record.fill(0),
        }
        let damaged = read(&archive.bytes());
        assert_eq!(damaged.pipelines, read(&others.bytes()).pipelines);
        let [trouble] = &damaged.troubles[..] else {
            panic!("{:?}", damaged.troubles);
        };
        let start = MARK.len() + archive.records[..victim].concat().len();
        assert!(trouble.contains(&format!(" {start} ")), "{trouble}");
    });
}

#[test]
fn no_damaged_header_loses_a_pipeline_unnoticed() {
    let mut archive = Archive::basic();
    archive.add_application("DXVK", json!({ "robustBufferAccess": 1 }));
    archive.add("computePipelines", 1, compute());
    archive.add("computePipelines", 2, compute());
    let whole = read(&archive.bytes());
    for victim in archive.records.len() - 3..archive.records.len() {
        for (place, byte) in (22..56).flat_map(|place| [(place, b'4'), (place, b'8')]) {
            let mut archive = archive.clone();
            archive.records[victim][place] = byte;
            let damaged = read(&archive.bytes());
            let has_error = damaged.pipelines.values().any(Result::is_err);
            assert!(
                damaged == whole || has_error || !damaged.troubles.is_empty(),
                "{place}"
            );
        }
    }
}

/// Replaces one value somewhere in some JSON.
fn spoil(rng: &mut impl Rng, json: &mut Value) {
    let mut parts = match json {
        Value::Array(elements) => Vec::from_iter(elements),
        Value::Object(members) => members.values_mut().collect(),
        _ => Vec::new(),
    };
    if parts.is_empty() || rng.random_ratio(1, 8) {
        let scraps = [
            json!(null),
            json!(-1),
            json!(1u64 << 40),
            json!("é"),
            json!([[1]]),
            json!({}),
        ];
        *json = scraps.choose(rng).unwrap().clone();
    } else {
        let index = rng.random_range(0..parts.len());
        spoil(rng, parts.swap_remove(index));
    }
}

#[test]
fn damaged_json_causes_no_panic() {
    let chain =
        json!([{ "sType": 1000470005, "flags": 0 }, { "sType": 1000290000, "libraries": [] }]);
    let mut refused = 0;
    for_each_seed(300, |rng| {
        let mut pipeline = with(graphics(), json!({ "pNext": chain }));
        spoil(rng, &mut pipeline);
        refused += usize::from(outcome("graphicsPipelines", pipeline).is_err());
    });
    assert!(refused > 100);
}

#[test]
fn damaged_modules_cause_no_panic() {
    let mut taken = 0;
    for_each_seed(600, |rng| {
        let mut code = module(MODULES.choose(rng).unwrap());
        for _ in 0..rng.random_range(1..4) {
            let place = 4 * rng.random_range(1..code.len() / 4);
            let words = [rng.random_range(0..64), rng.random(), u32::MAX];
            code[place..][..4].copy_from_slice(&words.choose(rng).unwrap().to_le_bytes());
        }
        taken += read_as("a.spv", &code).pipelines.values().flatten().count();
    });
    assert!(taken > 50);
}

#[test]
fn a_module_that_is_cut_short_anywhere_is_an_error() {
    let code = module("patch.tese");
    for length in (0..code.len()).step_by(2) {
        let read = read_as("a.spv", &code[..length]);
        assert_eq!(
            (read.troubles.len(), read.pipelines.len()),
            (1, 0),
            "{length}"
        );
    }
}

#[test]
fn a_bare_module_gets_its_layout_and_its_partners() {
    let bare = |code: &[u8]| {
        let pipeline = read_as("a.spv", code).pipelines.remove("main");
        pipeline.unwrap().unwrap().unwrap()
    };
    let cases = [
        ("lit.vert", Stage::Vertex, 1, Need::PushConstants(80)),
        ("lit.frag", Stage::Fragment, 1, Need::DescriptorSets(2)),
        ("scale.comp", Stage::Compute, 1, Need::DescriptorSets(1)),
        ("fan.geom", Stage::Geometry, 2, Need::Locations(4)),
        ("patch.tesc", Stage::TessControl, 3, Need::Locations(2)),
        ("patch.tese", Stage::TessEval, 3, Need::Tessellation),
    ];
    for (name, stage, modules, need) in cases {
        let code = module(name);
        let pipeline = bare(&code);
        let kinds = pipeline.objects.iter().map(|object| object.kind);
        let count = kinds
            .filter(|&kind| kind == ObjectKind::ShaderModule)
            .count();
        assert_eq!(
            (pipeline.only_stage, count),
            (Some(stage), modules),
            "{name}"
        );
        assert!(
            pipeline.needs.contains(&need),
            "{name}: {:?}",
            pipeline.needs
        );

        let swapped = code.chunks(4).flat_map(|word| word.iter().rev().copied());
        assert_eq!(bare(&Vec::from_iter(swapped)), pipeline);
    }
}

#[test]
fn a_file_that_has_only_the_name_says_what_it_is() {
    let cases: [(&str, &[u8], &str); 4] = [
        (
            "a.foz",
            b"version https://git-lfs.github.com/spec/v1\n",
            "git lfs pull",
        ),
        ("a.foz", b"", "it is empty"),
        ("a.foz", MARK, "it holds no pipeline"),
        ("a.spv", b"OpCapability Shader\n", "spirv-as"),
    ];
    for (name, bytes, words) in cases {
        let troubles = read_as(name, bytes).troubles;
        assert!(troubles[0].contains(words), "{troubles:?}");
    }
}
