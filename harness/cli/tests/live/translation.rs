//! The ir3 code that comes through the bridge, against the listings that Mesa prints of it.

use libtest_mimic::Trial;
use shadersim::gpu::recording::Recording;
use shadersim::ir3::Profile;
use shadersim_input::log::Listings;

use crate::common::{finish, shadersim, vectors};

pub fn trials() -> Vec<Trial> {
    let builds = [("a630", "26.1"), ("a750", "26.1"), ("a750", "25.0")].into_iter();
    let cases = builds.flat_map(|build| ["interpolation", "image"].map(|test| (build, test)));
    let trial = |((gpu, mesa), test)| {
        crate::trial(format!("translation {test} {gpu} {mesa}"), move || {
            compare(gpu, mesa, test);
        })
    };
    cases.map(trial).collect()
}

fn compare(gpu: &str, mesa: &str, test: &str) {
    let folder = tempfile::tempdir().unwrap();
    let profile = Profile::find(gpu).unwrap();
    let mut command = shadersim(&format!(
        "exec --gpu {gpu} --compiler mesa:{mesa} --record jobs.rec -- shader_runner"
    ));
    command
        .arg(vectors(&format!("live/adreno/{test}.shader_test")))
        .args(["-auto", "-fbo"]);
    let log = finish(
        command
            .current_dir(&folder)
            .env("IR3_SHADER_DEBUG", "disasm"),
    )
    .stderr;
    let listings: Vec<_> = Listings::new(log.as_bytes()).map(Result::unwrap).collect();
    let bound = Recording::read(&std::fs::read(folder.path().join("jobs.rec")).unwrap())
        .unwrap()
        .shaders()
        .unwrap()
        .0;
    assert!(!bound.is_empty());

    for (name, report) in bound {
        let shader = report.shader;
        // A listing may have more padding than the GPU is told of.
        let code = shader.encode().unwrap();
        let assembles_to_it = |listing: &&shadersim_input::log::ir3::Listing| {
            listing
                .read(profile)
                .unwrap()
                .shader
                .encode()
                .unwrap()
                .starts_with(&code)
        };
        let listing = listings
            .iter()
            .find(assembles_to_it)
            .unwrap_or_else(|| panic!("no listing gives the bytes of {name}"));
        if mesa == "26.1" {
            let disassembly = shader.listing();
            let code_lines = disassembly
                .lines()
                .iter()
                .filter(|line| !line.starts_with([';', '@']));
            let ours: String = code_lines
                .map(|line| format!("MESA: info: {line}\n"))
                .collect();
            assert!(
                listing.text().contains(&ours),
                "{ours}\nis not in\n{}",
                listing.text()
            );
        }
    }
}
