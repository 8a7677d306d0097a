//! Turnip compiles Fossilize archives and SPIR-V.

#[path = "../../../input/tests/common/fossils.rs"]
mod fossils;

use std::collections::BTreeSet;
use std::fs;

use libtest_mimic::Trial;
use serde_json::{Value, json};
use tempfile::TempDir;

use self::fossils::*;
use crate::common::{Finished, finish, shadersim, vectors};

const MESA: &str = "--compiler mesa:26.1";

pub fn trials() -> Vec<Trial> {
    let tests: [(&str, fn()); 9] = [
        ("every-kind-of-state", every_kind_of_state_is_compiled),
        ("state-reaches-the-code", state_reaches_the_code),
        ("lacks", what_the_gpu_lacks_is_skipped),
        ("bare-modules", a_bare_module_keeps_its_inputs_and_outputs),
        ("lines", lines_have_the_counters_of_glsl),
        ("counters", our_counters_are_turnips),
        ("shards", shards_and_jobs_change_nothing),
        ("spilling", spilling_is_proved),
        ("other-code", other_code_never_passes),
    ];
    let trial = |(name, test)| crate::trial(format!("pipelines/{name}"), test);
    tests.into_iter().map(trial).collect()
}

/// A folder with the archive as `a.foz`.
struct Bench(TempDir);

impl Bench {
    fn new(archive: &Archive) -> Self {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("a.foz"), archive.bytes()).unwrap();
        std::os::unix::fs::symlink(vectors("vulkan"), folder.path().join("bare")).unwrap();
        Self(folder)
    }

    fn run(&self, arguments: &str) -> Finished {
        finish(shadersim(arguments).current_dir(&self.0))
    }
}

fn both_kinds() -> Archive {
    let mut archive = Archive::basic();
    archive.add("graphicsPipelines", 1, graphics());
    archive.add("computePipelines", 2, compute());
    archive
}

/// Such as `1 VERT pass`.
fn outcomes(run: &Finished) -> Vec<String> {
    let outcome = |verdict: &Value| {
        let shader = verdict["shader"].as_str().unwrap_or("file");
        format!(
            "{} {}",
            shader.trim_start_matches('0'),
            verdict["status"].as_str().unwrap()
        )
    };
    run.verdicts().iter().map(outcome).collect()
}

fn every_kind_of_state_is_compiled() {
    let mut archive = Archive::basic();
    let rendering = json!({
        "sType": 1000044002, "viewMask": 0, "colorAttachmentFormats": [37],
        "depthAttachmentFormat": 0, "stencilAttachmentFormat": 0,
    });
    let dynamic = |more: Value| with(with(graphics(), json!({ "renderPass": name(0) })), more);
    let flags = json!({ "sType": 1000470005, "flags": 0x100 });
    archive.add(
        "graphicsPipelines",
        1,
        dynamic(json!({ "pNext": [rendering, flags] })),
    );

    let colours = json!([{ "attachment": 0, "layout": 2, "aspectMask": 1 }]);
    let subpass =
        json!({ "flags": 0, "pipelineBindPoint": 0, "viewMask": 3, "colorAttachments": colours });
    let pass = json!({ "flags": 0, "attachments": [attachment()], "subpasses": [subpass] });
    archive.add("renderPasses2", 0xc2, pass);
    archive.add(
        "graphicsPipelines",
        2,
        with(graphics(), json!({ "renderPass": name(0xc2) })),
    );

    // Libraries of the four parts, then a plain link of them and an optimised one.
    let stages = [
        json!(null),
        json!([stage(1, VERTEX)]),
        json!([stage(16, FRAGMENT)]),
        json!(null),
    ];
    for (part, stages) in (0..).zip(stages) {
        let chain = json!([rendering, { "sType": 1000320002, "flags": 1 << part }]);
        let library = dynamic(json!({ "flags": 0x80_0800, "stages": stages, "pNext": chain }));
        archive.add("graphicsPipelines", 3 + part, library);
    }
    for (hash, flags) in [(7, 0), (8, 0x400)] {
        let link = json!({
            "flags": flags, "layout": name(GRAPHICS_LAYOUT), "renderPass": name(0), "subpass": 0,
            "pNext": [{ "sType": 1000290000, "libraries": ([3, 4, 5, 6].map(name)) }],
        });
        archive.add("graphicsPipelines", hash, link);
    }

    let chain = json!([
        { "sType": 1000161000, "bindingFlags": [4, 4] },
        { "sType": 1000351002, "mutableDescriptorTypeLists": [[], [2, 7]] },
    ]);
    let bindings = [binding(0, 6), binding(1, 1000351000)];
    archive.add(
        "setLayouts",
        0xd4,
        json!({ "flags": 0, "bindings": bindings, "pNext": chain }),
    );
    archive.add_layout(0xb3, &[0xd4]);
    archive.add(
        "computePipelines",
        9,
        with(compute(), json!({ "layout": name(0xb3) })),
    );

    let run = Bench::new(&archive).run(&format!("check {MESA} --gpu a750 --format json a.foz"));
    let expected = "1 VERT, 1 BVERT, 1 FRAG, 2 VERT, 2 BVERT, 2 FRAG, 4 VERT, 4 BVERT, 5 FRAG, \
                    8 VERT, 8 BVERT, 8 FRAG, 9 CL";
    assert_eq!(
        outcomes(&run).join(", ").replace(" pass", ""),
        expected,
        "{}",
        run.stdout
    );
    assert_eq!(run.code, Some(0));
}

fn state_reaches_the_code() {
    let mut archive = both_kinds();
    let entries = json!([{ "constantID": 0, "offset": 0, "size": 4 }]);
    let constants = json!({ "dataSize": 4, "data": "AQAAAA==", "mapEntries": entries });
    let lanes = json!([{ "sType": 1000225001, "requiredSubgroupSize": 64 }]);
    let more = json!({ "specializationInfo": constants, "pNext": lanes });
    let special = json!({ "stage": with(stage(32, COMPUTE), more) });
    archive.add("computePipelines", 3, with(compute(), special));

    let conversion = json!({
        "sType": 1000156000, "format": 1000156003, "ycbcrModel": 2, "ycbcrRange": 1,
        "components": [0, 0, 0, 0], "xChromaOffset": 0, "yChromaOffset": 0, "chromaFilter": 0,
        "forceExplicitReconstruction": 0,
    });
    let sampler = json!({
        "flags": 0, "magFilter": 0, "minFilter": 0, "mipmapMode": 0, "addressModeU": 2,
        "addressModeV": 2, "addressModeW": 2, "mipLodBias": 0.0, "anisotropyEnable": 0,
        "maxAnisotropy": 1.0, "compareEnable": 0, "compareOp": 0, "minLod": 0.0, "maxLod": 0.0,
        "borderColor": 0, "unnormalizedCoordinates": 0, "pNext": [conversion],
    });
    archive.add("samplers", 0xe1, sampler);
    let video = with(binding(0, 1), json!({ "immutableSamplers": [name(0xe1)] }));
    archive.add(
        "setLayouts",
        0xd4,
        json!({ "flags": 0, "bindings": [video] }),
    );
    archive.add_layout(0xb3, &[0xd4, LIGHTS]);
    archive.add(
        "graphicsPipelines",
        4,
        with(graphics(), json!({ "layout": name(0xb3) })),
    );

    let code = |bench: &Bench, hash| {
        let run = bench.run(&format!("disasm {MESA} --gpu a660 --pipeline {hash} a.foz"));
        assert_eq!(run.code, Some(0), "{}", run.stderr);
        run.stdout
    };
    let bench = Bench::new(&archive);
    assert!(!code(&bench, 2).contains("sqrt") && code(&bench, 3).contains("sqrt"));
    assert!(code(&bench, 4).lines().count() > code(&bench, 1).lines().count());
    let table = bench.run(&format!(
        "stats {MESA} --gpu a660 --format csv --pipeline 3 a.foz"
    ));
    assert!(table.stdout.contains(",CS,64,"), "{}", table.stdout);

    let second = json!({
        "sType": 1000286000, "robustBufferAccess2": 1, "robustImageAccess2": 1, "nullDescriptor": 1,
    });
    archive.add_application(
        "DXVK",
        json!({ "robustBufferAccess": 1, "pNext": [second] }),
    );
    assert_ne!(code(&Bench::new(&archive), 1), code(&bench, 1));
}

fn what_the_gpu_lacks_is_skipped() {
    let mut archive = Archive::basic();
    archive.add_layout(0xb3, &[BUFFERS; 6]);
    archive.add(
        "computePipelines",
        1,
        with(compute(), json!({ "layout": name(0xb3) })),
    );
    let lanes = json!({ "pNext": [{ "sType": 1000225001, "requiredSubgroupSize": 32 }] });
    let narrow = json!({ "stage": with(stage(32, COMPUTE), lanes) });
    archive.add("computePipelines", 2, with(compute(), narrow));
    archive.add_module(0xa4, &module("doubles.comp"));
    archive.add(
        "computePipelines",
        3,
        with(compute(), json!({ "stage": stage(32, 0xa4) })),
    );
    archive.add("raytracingPipelines", 4, json!({}));
    archive.add("computePipelines", 5, compute());

    let run = Bench::new(&archive).run(&format!("check {MESA} --gpu a660 --format json a.foz"));
    assert_eq!(
        outcomes(&run),
        ["1 skip", "2 skip", "3 skip", "4 skip", "5 CL pass"]
    );
    for words in [
        "6 descriptor sets",
        "subgroups of 32",
        "Float64",
        "ray_tracing_pipeline",
    ] {
        assert!(run.stdout.contains(words), "{}", run.stdout);
    }
}

fn a_bare_module_keeps_its_inputs_and_outputs() {
    let bench = Bench::new(&Archive::default());
    let cases = [
        ("lit.vert", "VERT", "VARYING_SLOT_VAR1"),
        ("lit.frag", "FRAG", "sam"),
        ("scale.comp", "CL", "stib"),
        ("fan.geom", "GEOM", "exp2"),
        ("patch.tesc", "TCS", "exp2"),
        ("patch.tese", "TES", "exp2"),
    ];
    for (name, stage, words) in cases {
        let run = bench.run(&format!("disasm {MESA} --gpu a750 bare/{name}.spv"));
        assert!(
            run.stdout.starts_with(&format!("; main {stage} shader")),
            "{}",
            run.stderr
        );
        assert!(run.stdout.contains(words), "{}", run.stdout);
        let checked = bench.run(&format!("check {MESA} --gpu a750 bare/{name}.spv"));
        assert_eq!(checked.code, Some(0), "{}", checked.stdout);
    }
}

fn lines_have_the_counters_of_glsl() {
    let bench = Bench::new(&both_kinds());
    let glsl = "void main() { gl_FragColor = gl_FragCoord; }";
    fs::write(bench.0.path().join("b.frag"), glsl).unwrap();
    let run = bench.run(&format!("stats {MESA} --gpu a660 a.foz b.frag"));
    let counts = run.stdout.lines().map(|line| line.matches(',').count());
    assert_eq!(BTreeSet::from_iter(counts).len(), 1, "{}", run.stdout);
    assert!(
        run.stdout
            .starts_with("a.foz:0000000000000001 - VERT shader: ")
    );
    assert!(run.stdout.contains("\nb.frag - FRAG shader: "));
}

/// The CSV has what turnip reports, and the lines have what we count.
fn our_counters_are_turnips() {
    let bench = Bench::new(&both_kinds());
    for gpu in ["a660", "a750", "a830"] {
        for format in ["text", "csv"] {
            let stats =
                format!("stats {MESA} --gpu {gpu} --format {format} a.foz bare/fan.geom.spv");
            fs::write(bench.0.path().join(format), bench.run(&stats).stdout).unwrap();
        }
        let report = bench.run("report --style fossil csv text").stdout;
        assert_eq!(
            report,
            "Totals:\n\nTotals from 0 (0.00% of 5) affected shaders:\n"
        );
    }
}

fn shards_and_jobs_change_nothing() {
    let mut archive = both_kinds();
    for hash in 3..9 {
        archive.add("computePipelines", hash, compute());
    }
    archive.records.push(b"0000".to_vec());
    let bench = Bench::new(&archive);
    for command in ["check --format json", "stats"] {
        let command = format!("{command} {MESA} --gpu a660 a.foz");
        let whole = bench.run(&format!("{command} --jobs 3"));
        assert_eq!(whole.code, Some(2));
        for shard in 1..=2 {
            let part = bench
                .run(&format!("{command} --jobs 1 --shard {shard}/2"))
                .stdout;
            assert!(part.lines().count() > 2);
            fs::write(bench.0.path().join(shard.to_string()), part).unwrap();
        }
        assert_eq!(bench.run("merge 1 2").stdout, whole.stdout);
    }
}

fn spilling_is_proved() {
    let bench = Bench::new(&both_kinds());
    let inputs = "--gpu a660 --format json a.foz bare/fan.geom.spv";
    for (after, change) in [("mesa:26.1,spillall", "proved"), ("mesa:26.1", "identical")] {
        let run = bench.run(&format!("compare mesa:26.1 {after} {inputs}"));
        let changes = Vec::from_iter(run.objects().iter().map(|it| it["change"].clone()));
        assert_eq!(changes, [change; 3], "{}", run.stdout);
        assert_eq!(run.code, Some(0));
    }
}

fn other_code_never_passes() {
    let bench = Bench::new(&both_kinds());
    let inputs = "--gpu a660 --format json --pipeline 2 a.foz";
    // Mesa looks for other code under the hash that its log gives. Without the log nothing passes.
    let unlogged = bench.run(&format!("check {MESA},MESA_LOG_FILE=log {inputs}"));
    assert_eq!(unlogged.statuses(), ["unsupported"]);
    let log = fs::read_to_string(bench.0.path().join("log")).unwrap();
    let log = log.replace("MESA: info: ", "");
    let (hash, listing) = log
        .rsplit_once("with blake3 ")
        .unwrap()
        .1
        .split_once(":\n")
        .unwrap();
    let code = Vec::from_iter(listing.lines().filter(|line| !line.starts_with(';'))).join("\n");

    let cases = [
        ("max.f", "min.f", "unjudged", "inconclusive"),
        ("(sy)", "", "broken", "hazard"),
    ];
    for (old, new, change, status) in cases {
        let folder = bench.0.path().join(change);
        fs::create_dir(&folder).unwrap();
        fs::write(
            folder.join(format!("{hash}.asm")),
            code.replace(old, new) + "\n",
        )
        .unwrap();
        let after = format!("mesa:26.1,IR3_SHADER_OVERRIDE_PATH={change}");
        let run = bench.run(&format!("compare mesa:26.1 {after} {inputs}"));
        let verdict = &run.objects()[0];
        assert_eq!(
            [&verdict["change"], &verdict["status"]],
            [change, status],
            "{verdict}"
        );
        assert!(verdict["culprit"].is_object(), "{verdict}");
    }
}
