//! What `test`, `fuzz` and `reduce` share: whose code is judged against what, and the files that show a failure.

use std::panic::{self, AssertUnwindSafe};
use std::path::{Path, PathBuf};
use std::time::Duration;

use shadersim::{Gpu, Unsupported};
use shadersim_fuzz::{Case, CompilerName, Header, Judgement, Oracle, Setup, annotated_listing};
use shadersim_glsl::ShaderTest;

use crate::arguments::{CompilerOptions, ExecutionOptions, GpuOption};
use crate::failure::Result;
use crate::files;
use crate::verdict::{Status, Verdict};

/// Where failing cases are saved unless `--out` says otherwise.
pub const DEFAULT_FOLDER: &str = "shadersim-findings";
pub const TEST_EXTENSION: &str = "shader_test";
pub const LISTING_EXTENSION: &str = "lst";

/// Runs one case's work. If shadersim itself fails on it, the other cases and the findings so far are not lost.
pub fn guarded<T>(work: impl FnOnce() -> T) -> std::result::Result<T, Unsupported> {
    panic::catch_unwind(AssertUnwindSafe(work))
        .map_err(|_| Unsupported("a case on which shadersim itself fails".to_owned()))
}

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
                Self { setup, oracle: Some(against.cloned().unwrap_or(header.against)), assumed: None }
            }
        };
        let plan = Self { setup: plan.setup.with(&execution.settings()), ..plan };
        let objection = plan.oracle.as_ref().and_then(|oracle| oracle.objection(&plan.setup));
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
    if matches!(&header.against, Oracle::Compiler(Some(rival), _) if rival.names_a_folder())
        && options.compiler.is_none()
    {
        return Err(format!("its header compares with `{}`; give --compiler to allow that", header.against));
    }
    let compiler = options.compiler.clone().map_or_else(own, Ok)?;
    Ok(Setup { gpu, compiler, settings: Default::default() }.with(&header.settings))
}

/// A failure that is about to be saved.
pub struct Evidence<'a> {
    pub case: &'a Case,
    pub judgement: &'a Judgement,
    pub setup: &'a Setup,
    pub oracle: &'a Oracle,
    /// Further fields of the header: its cause in a few words, and where the program came from.
    pub notes: Vec<(&'static str, String)>,
}

impl Evidence<'_> {
    /// Writes the test, and its annotated listing beside it.
    pub fn save(&self, path: &Path) -> Result<()> {
        let version = match self.setup.driver(Duration::MAX)? {
            Some(driver) => driver.description(),
            None => format!("shadersim {}", env!("CARGO_PKG_VERSION")),
        };
        let mut notes = [vec![("version", version)], self.notes.clone()].concat();
        notes.extend(self.judgement.mismatch.iter().map(|mismatch| ("result", mismatch.message.clone())));
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let preface = Header::write(self.setup, self.oracle, &notes, &name) + "\n";
        let test = ShaderTest { preface, ..self.case.reproducer(self.judgement) };
        if let Some(listing) = listing_beside(path) {
            files::write(&listing, |file| file.write_all(annotated_listing(self.judgement).as_bytes()))?;
        }
        files::write(path, |file| write!(file, "{test}"))
    }
}

/// Standard output, and a file of any other name, have no listing beside them.
pub fn listing_beside(test: &Path) -> Option<PathBuf> {
    files::is_single_file(test, TEST_EXTENSION).then(|| test.with_extension(LISTING_EXTENSION))
}
