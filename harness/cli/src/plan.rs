//! Whose code is judged against what, for `test`, `fuzz` and `reduce`.

use shadersim::Gpu;
use shadersim_fuzz::{CompilerName, Header, Oracle, Setup};
use shadersim_glsl::ShaderTest;

use crate::arguments::{CompilerOptions, ExecutionOptions, GpuOption};
use crate::verdict::{Status, Verdict};

/// How one test is to be judged.
pub struct Plan {
    pub setup: Setup,
    /// Absent if neither the command line nor a header names one.
    pub oracle: Option<Oracle>,
    /// Says so if nothing named the GPU.
    pub assumed: Option<String>,
}

impl Plan {
    /// What the command line says, and where that is silent the test's header.
    pub fn new(
        test: &ShaderTest,
        (gpu, compiler, execution): (&GpuOption, &CompilerOptions, &ExecutionOptions),
        against: Option<&Oracle>,
    ) -> std::result::Result<Self, Box<Verdict>> {
        let unreadable = |why: String| Verdict::unreadable(&test.name, why);
        let (named, assumed) = gpu
            .or_assumed()
            .map_err(|what| Box::new(Verdict::new(&test.name, None).concluding(Status::Unsupported, what)))?;
        let plan = match Header::read(test).map_err(unreadable)? {
            None => Self { setup: compiler.setup(named), oracle: against.cloned(), assumed },
            Some(header) => {
                let gpu = if assumed.is_some() { header.gpu } else { named };
                let setup = compiler.adjust(header_setup(&header, gpu, compiler).map_err(unreadable)?);
                let oracle = against.cloned().map_or_else(|| header_oracle(&header), Ok).map_err(unreadable)?;
                Self { setup, oracle: Some(oracle), assumed: None }
            }
        };
        let plan = Self { setup: plan.setup.with(&execution.settings()), ..plan };
        let objection = compiler.objection(&plan.setup).or_else(|| plan.oracle.as_ref()?.objection(&plan.setup));
        objection.map_or(Ok(plan), |objection| Err(unreadable(objection)))
    }

    /// A pass for this test.
    pub fn verdict(&self, path: &str) -> Verdict {
        Verdict { assumed: self.assumed.iter().cloned().collect(), ..Verdict::new(path, Some(self.setup.gpu)) }
    }
}

fn header_setup(header: &Header, gpu: Gpu, options: &CompilerOptions) -> std::result::Result<Setup, String> {
    // A file that someone sent must not choose which libraries are loaded.
    let refusal = || format!("its header names the compiler `{}`; give --compiler to run it", header.compiler);
    let own = || header.compiler.parse().ok().filter(|name: &CompilerName| !name.names_a_folder()).ok_or_else(refusal);
    let compiler = options.compiler.clone().map_or_else(own, Ok)?;
    Ok(Setup { gpu, compiler, settings: Default::default() }.with(&header.settings))
}

fn header_oracle(header: &Header) -> std::result::Result<Oracle, String> {
    let oracle: Oracle = header.against.parse()?;
    let refusal = || format!("its header compares with `{}`; give that as --against to allow it", header.against);
    if oracle.names_a_folder() { Err(refusal()) } else { Ok(oracle) }
}
