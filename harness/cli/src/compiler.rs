//! The compiler under test.

use std::io::Cursor;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::Duration;

use shadersim::{Family, Gpu, Stage, Unsupported};
use shadersim_compiler::{Trace, compile_traced};
use shadersim_fuzz::{CompilerName, Setup};
use shadersim_glsl::{Program, ShaderTest};
use shadersim_mesa::Driver;

use crate::arguments::{CompilerOptions, GpuOption};
use crate::failure::{Failure, Result};
use crate::input::{Subject, logged_subjects};
use crate::verdict::{Status, Verdict};

/// One compiler for one GPU, shared by all threads.
pub struct Compiler {
    pub gpu: Gpu,
    pub setup: Setup,
    assumed: Option<String>,
    time_limit: Duration,
    /// Looked for on first use, since an input in machine code needs no Mesa.
    driver: OnceLock<Driver>,
}

/// The compiler for each GPU that the inputs of a run name.
pub struct Compilers<'a> {
    options: &'a CompilerOptions,
    made: Mutex<Vec<(GpuOption, Arc<Compiler>)>>,
}

impl<'a> Compilers<'a> {
    pub fn new(options: &'a CompilerOptions) -> Self {
        Self { options, made: Mutex::default() }
    }

    pub fn get(&self, gpu: &GpuOption) -> std::result::Result<Arc<Compiler>, Unsupported> {
        let mut made = self.made.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, compiler)) = made.iter().find(|(known, _)| known == gpu) {
            return Ok(compiler.clone());
        }
        let compiler = Arc::new(Compiler::new(gpu, self.options)?);
        made.push((gpu.clone(), compiler.clone()));
        Ok(compiler)
    }
}

/// One thread's Mesa process, and the GPU that it compiles for.
pub type CompilerProcess = Option<(Gpu, shadersim_mesa::compile::Compiler)>;

/// The machine code of a test's shaders, and the verdict on the test if that is not all of them.
pub type Compiled = (Vec<Subject>, Option<Verdict>);

impl Compiler {
    pub fn new(gpu: &GpuOption, options: &CompilerOptions) -> std::result::Result<Self, Unsupported> {
        let (gpu, assumed) = gpu.or_assumed()?;
        let setup = options.setup(gpu);
        match options.objection(&setup) {
            Some(objection) => Err(Unsupported(objection)),
            None => Ok(Self { gpu, setup, assumed, time_limit: options.timeout, driver: OnceLock::new() }),
        }
    }

    /// A pass for a case that this compiler compiles.
    pub fn verdict(&self, path: &str) -> Verdict {
        Verdict { assumed: self.assumed.iter().cloned().collect(), ..Verdict::new(path, Some(self.gpu)) }
    }

    /// Mesa's driver for the GPU. It is an error if the compiler is not Mesa.
    pub fn driver(&self) -> Result<&Driver> {
        if let Some(driver) = self.driver.get() {
            return Ok(driver);
        }
        let needs_mesa = || Failure::Usage("this needs real Mesa: give --compiler mesa:26.1".to_owned());
        let driver = self.setup.driver(self.time_limit)?.ok_or_else(needs_mesa)?;
        Ok(self.driver.get_or_init(|| driver))
    }

    pub fn compile(&self, process: &mut CompilerProcess, test: &ShaderTest) -> Result<Compiled> {
        match self.setup.compiler {
            CompilerName::Builtin => Ok(self.compile_builtin(test, None).0),
            CompilerName::Mesa(_) => self.compile_with_mesa(process, test),
        }
    }

    /// Also gives the IR after each run of the pass `dump_after`.
    pub fn compile_builtin(&self, test: &ShaderTest, dump_after: Option<String>) -> (Compiled, String) {
        let verdict = self.verdict(&test.name);
        let program = match Program::compile(test) {
            Ok(program) => program,
            Err(error) => return ((Vec::new(), Some(verdict.with_glsl_error(&error))), String::new()),
        };
        let mut options = self.setup.settings.builtin_options();
        options.dump_after = dump_after;
        let mut trace = Trace::new(&options);
        let compiled = compile_traced(self.gpu, &program, &mut trace).map(|code| code.shaders(&program));
        let (shaders, trouble) = match compiled {
            Ok(shaders) if shaders.is_empty() => {
                (shaders, Some(verdict.concluding(Status::Skip, "it has no shader for the PP")))
            }
            Ok(shaders) => (shaders, None),
            Err(error) => (Vec::new(), Some(verdict.with_failure(&error.into()))),
        };
        let subjects = shaders.into_iter().map(|shader| self.named(Subject::new(&test.name, None, shader))).collect();
        ((subjects, trouble), trace.dump)
    }

    /// Names a shader by its stage. Mesa's own names count the programs that a process has seen, so vary with --jobs.
    fn named(&self, mut subject: Subject) -> Subject {
        subject.verdict.shader = subject.shader.stage().map(|stage| stage.shader_db_name().to_owned());
        subject.verdict.assumed.extend(self.assumed.clone());
        subject
    }

    fn compile_with_mesa(&self, process: &mut CompilerProcess, test: &ShaderTest) -> Result<Compiled> {
        let driver = self.driver()?;
        process.take_if(|(gpu, _)| *gpu != self.gpu);
        let (_, mesa) = process.get_or_insert_with(|| (self.gpu, shadersim_mesa::compile::Compiler::new(driver)));
        let whole = linkable(test);
        let compiled = mesa.compile(whole.as_ref().unwrap_or(test))?;
        let printed = &compiled.printed;
        let lines = if self.gpu.family() == Family::Mali { &printed.output } else { &printed.diagnostics };

        let (mut subjects, mut unread) = (Vec::new(), None);
        for subject in logged_subjects(test.name.clone(), self.gpu, Cursor::new(lines.join("\n") + "\n\n")) {
            match subject {
                // Mesa names the shaders that it makes for itself after their translation from TGSI.
                Ok(subject) if subject.verdict.shader.as_ref().is_some_and(|name| name.contains("TTN")) => {}
                Ok(subject) => subjects.push(self.named(subject)),
                Err(verdict) => unread = verdict.message,
            }
        }
        if whole.is_some() {
            let is_fragment = test.shaders().any(|source| source.stage == shadersim_glsl::Stage::Fragment);
            subjects.retain(|subject| (subject.shader.stage() == Some(Stage::Fragment)) == is_fragment);
        }
        let verdict = self.verdict(&test.name);
        let trouble = match (compiled.stop, compiled.refusal, unread) {
            (Some(stop), _, _) => Some(verdict.with_stop(&stop, &printed.diagnostics)),
            (_, Some(refusal), _) => Some(verdict.with_refusal(&refusal)),
            (_, _, Some(why)) => Some(verdict.concluding(Status::Unsupported, format!("Mesa's listing, at {why}"))),
            _ if subjects.is_empty() => {
                Some(verdict.concluding(Status::Inconclusive, "Mesa printed no machine code for it"))
            }
            _ => None,
        };
        Ok((subjects, trouble))
    }
}

/// The test with a partner for its only shader, if it is GLSL ES, in which no stage links alone.
fn linkable(test: &ShaderTest) -> Option<ShaderTest> {
    let is_lone_es = test.glsl_version().is_some_and(|version| version.es) && test.shaders().count() == 1;
    test.with_partner(&is_lone_es.then(|| Program::compile(test).ok())??)
}
