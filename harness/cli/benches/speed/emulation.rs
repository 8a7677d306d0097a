//! The emulators beside Mesa's two software drivers.

use std::fs;
use std::path::Path;

use shadersim_backend::{Backend, Emulation, Workload};
use shadersim_glsl::ShaderTest;
use shadersim_mesa::{MesaBackend, Target};

use crate::measure::{cpu_time_of, driver, median_cost, shadersim};
use crate::row;

pub fn run(_: &Path, _: &Path) {
    for name in ["alu-loop", "divergent", "lighting"] {
        let path = Path::new(env!("CARGO_MANIFEST_DIR"))
            .join(format!("../../test-vectors/live/bench/{name}.shader_test"));
        let peers = ["softpipe", "llvmpipe"].map(|peer| software_seconds(peer, &path));
        let emulate = |gpu| {
            median_cost(
                shadersim(&format!("test --jobs 1 --compiler mesa:26.1 --gpu {gpu}")).arg(&path),
                &[0],
            )
        };

        row(
            &format!("{name} on a630"),
            &beside(emulate("a630").cpu(), peers),
        );
        if name == "lighting" {
            row(
                "lighting on mali400, the emulator alone",
                &beside(emulate("mali400").own, peers),
            );
        }
    }
}

fn beside(seconds: f64, [softpipe, llvmpipe]: [f64; 2]) -> String {
    let faster = softpipe / seconds;
    let slower = seconds / llvmpipe;
    format!(
        "{seconds:.2} s: {faster:.1}× as fast as softpipe ({softpipe:.2} s), {slower:.1}× \
         llvmpipe's time ({llvmpipe:.2} s)"
    )
}

fn software_seconds(name: &'static str, path: &Path) -> f64 {
    // softpipe has compute shaders, but claims an older GL. Under GL 4, `shader_runner` also resets
    // the state of tessellation.
    let variables = [
        ("LP_NUM_THREADS", "0"),
        ("MESA_GL_VERSION_OVERRIDE", "4.3COMPAT"),
        ("MESA_EXTENSION_OVERRIDE", "+GL_ARB_tessellation_shader"),
        ("MESA_GLSL_VERSION_OVERRIDE", "430"),
    ];
    let mut driver = driver(Target::Software(name));
    for (variable, value) in variables {
        driver = driver.with_variable(variable, value);
    }
    let test = ShaderTest::parse(name, &fs::read_to_string(path).unwrap()).unwrap();
    let [_, children] = cpu_time_of(|| {
        let mut backend = MesaBackend::new(driver, Emulation::default());
        let observation = backend
            .observe(Workload::AsWritten {
                test: &test,
                upcoming: &[],
            })
            .unwrap();
        assert!(
            observation.ending.is_finished(),
            "{name}: {}",
            observation.ending
        );
        assert_eq!(observation.complaint, None, "{name}");
    });
    children
}
