//! One of Mesa's drivers, set up for one GPU: the command line and the variables that start a
//! program on it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;
use std::{env, fs};

use shadersim::ir3::Profile;
use shadersim::{Family, Gpu};
use shadersim_backend::Ending;

use crate::arch::Arch;
use crate::cache::Cache;
use crate::client::{Api, Client, ending_of};
use crate::error::{Context, Error, Result};
use crate::helpers::{BRIDGE, Helpers};
use crate::install::{NEWER_PIGLIT_NEEDS, piglit_roots};
use crate::kernel;
use crate::lines_run::LineTally;
use crate::runtime::{Mesa, NO_DRIVERS, Runtime, folders_in};
use crate::series::DriverKind;

/// Rendering goes straight to linear surfaces in memory. The shaders stay as they are by default.
/// `serialc` compiles on the calling thread, so that a message or a crash belongs to the case in
/// hand.
const FREEDRENO_FLAGS: &str = "sysmem,notile,nolrz,serialc";
/// The same for turnip, which has no flag against tiling: see `c/vulkan.c`.
const TURNIP_FLAGS: &str = "sysmem,noubwc,nolrz";
/// Zink compiles on the calling thread too. Otherwise it would draw with whichever of two pipelines
/// is ready, and no run would be like the last.
const ZINK_FLAGS: &str = "nobgc,quiet";
/// Tell Vulkan's loader which drivers there are. Older loaders know only the second.
pub(crate) const VULKAN_DRIVERS: [&str; 2] = ["VK_DRIVER_FILES", "VK_ICD_FILENAMES"];
/// The shim never reuses an address, and a growable heap takes 32 MB of them for each context.
const LIMA_FLAGS: &str = "nogrowheap";

/// What a driver renders on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target {
    /// A GPU that we emulate, whose GL is its own driver's.
    Emulated(Gpu),
    /// An Adreno that we emulate, whose GL is Zink on turnip.
    Turnip(Gpu),
    /// Mesa's software driver of this name, such as `llvmpipe`.
    Software(&'static str),
}

impl Target {
    /// The driver for it.
    pub fn driver(self) -> DriverKind {
        match self {
            Self::Emulated(gpu) if gpu.family() == Family::Mali => DriverKind::Lima,
            Self::Emulated(_) => DriverKind::Freedreno,
            Self::Turnip(_) => DriverKind::Turnip,
            Self::Software(_) => DriverKind::Software,
        }
    }

    /// The GPU that we emulate for it.
    pub fn gpu(self) -> Option<Gpu> {
        match self {
            Self::Emulated(gpu) | Self::Turnip(gpu) => Some(gpu),
            Self::Software(_) => None,
        }
    }
}

/// Everything that is needed to start programs on one driver.
#[derive(Clone, Debug)]
pub struct Driver {
    target: Target,
    runtime: Runtime,
    helpers: Helpers,
    /// The roots of piglit's packages in the cache, which may not exist. The newer comes first.
    piglit_roots: [PathBuf; 2],
    variables: BTreeMap<String, String>,
    /// For each variable that is a list, our own entries, which the user's do not replace.
    flags: BTreeMap<String, Vec<String>>,
    plain_names: PathBuf,
    skips_gl: bool,
    pub(crate) line_tally: Option<LineTally>,
    pub(crate) time_limit: Duration,
}

impl Driver {
    /// Finds the build and prepares the bridge for it. Mesa may spend `time_limit` of CPU time on
    /// one case.
    pub fn new(cache: &Cache, mesa: &Mesa, target: Target, time_limit: Duration) -> Result<Self> {
        let runtime = Runtime::find(cache, mesa, target.driver())?;
        let helpers = Helpers::build(cache, runtime.arch)?;
        let piglit_roots = piglit_roots(cache, runtime.arch);
        let vulkan_drivers = match runtime.turnip {
            Some(_) => helpers.vulkan_manifest(),
            None => NO_DRIVERS.into(),
        };
        let mut driver = Self {
            plain_names: runtime.plain_names(cache)?,
            flags: BTreeMap::new(),
            skips_gl: false,
            line_tally: None,
            target,
            runtime,
            helpers,
            piglit_roots,
            variables: BTreeMap::new(),
            time_limit,
        }
        .with_variable("MESA_SHADER_CACHE_DISABLE", "true")
        .with_variable("EGL_PLATFORM", "surfaceless")
        .with_variable("PIGLIT_PLATFORM", "surfaceless_egl")
        .with_variable("PIGLIT_NO_WINDOW", "1");
        for name in VULKAN_DRIVERS {
            driver = driver.with_variable(name, &vulkan_drivers.to_string_lossy());
        }
        Ok(match target {
            Target::Emulated(gpu) | Target::Turnip(gpu) => match gpu.family() {
                Family::Adreno(profile) => driver.for_adreno(profile),
                Family::Mali => driver
                    .with_variable("MESA_LOADER_DRIVER_OVERRIDE", "lima")
                    .with_flags("LIMA_DEBUG", LIMA_FLAGS),
            },
            Target::Software(name) => driver
                .with_variable("LIBGL_ALWAYS_SOFTWARE", "1")
                .with_variable("GALLIUM_DRIVER", name),
        })
    }

    fn for_adreno(self, profile: &Profile) -> Self {
        let driver = self
            .with_variable("FD_GPU_ID", &kernel::shim_model(profile).to_string())
            // freedreno numbers its samplers and views from both of Gallium's threads with no
            // lock. Now and then two get one number, or the table of numbers is freed twice.
            .with_variable("GALLIUM_THREAD", "0")
            .with_flags("TU_DEBUG", TURNIP_FLAGS)
            // The shim cannot share a buffer, so a swapchain must copy its pictures.
            .with_flags("MESA_VK_WSI_DEBUG", "sw");
        match driver.target {
            Target::Turnip(_) => driver
                .with_variable("MESA_LOADER_DRIVER_OVERRIDE", "zink")
                .with_flags("ZINK_DEBUG", ZINK_FLAGS),
            _ => driver
                .with_variable("MESA_LOADER_DRIVER_OVERRIDE", "msm")
                .with_flags("FD_MESA_DEBUG", FREEDRENO_FLAGS),
        }
    }

    /// Gives turnip a test's GLSL as SPIR-V of our own, and not through Zink.
    pub fn without_gl(mut self) -> Self {
        self.skips_gl = true;
        self
    }

    /// Has a tally hear of the lines that its processes run.
    pub fn with_line_tally(mut self, tally: Option<LineTally>) -> Self {
        self.line_tally = tally;
        self
    }

    pub(crate) fn skips_gl(&self) -> bool {
        self.skips_gl
    }

    /// Sets one of Mesa's variables, in place of the user's value.
    pub fn with_variable(mut self, name: &str, value: &str) -> Self {
        self.variables.insert(name.to_owned(), value.to_owned());
        self.flags.remove(name);
        self
    }

    /// Adds to a variable that Mesa reads as a list, such as `IR3_SHADER_DEBUG`. The user's entries
    /// stay.
    pub fn with_flags(mut self, name: &str, flags: &str) -> Self {
        if !self.variables.contains_key(name) || self.flags.contains_key(name) {
            self.flags
                .entry(name.to_owned())
                .or_default()
                .push(flags.to_owned());
        }
        let old = self
            .variables
            .get(name)
            .cloned()
            .or_else(|| env::var(name).ok());
        self.variables
            .insert(name.to_owned(), with_entry(name, old, flags));
        self
    }

    /// A list that a script has set, with our entries added. `None` if the variable is no list.
    pub(crate) fn completed_list(&self, name: &str, value: &str) -> Option<String> {
        let missing = self
            .flags
            .get(name)?
            .iter()
            .filter(|flags| !value.contains(*flags));
        Some(missing.fold(value.to_owned(), |list, flags| {
            with_entry(name, Some(list), flags)
        }))
    }

    /// What it renders on.
    pub fn target(&self) -> Target {
        self.target
    }

    /// Its name and exact version, such as `freedreno 26.1.6-1~bpo13+1`.
    pub fn description(&self) -> String {
        format!("{} {}", self.target.driver().name(), self.runtime.version)
    }

    /// Changes whenever Mesa is built anew from other source.
    pub fn build_id(&self) -> Result<String> {
        if !self.runtime.is_own {
            return Ok(self.runtime.version.clone());
        }
        let mut sum = flate2::Crc::new();
        for library in self.libraries() {
            sum.update(&fs::read(library).at("read", library)?);
        }
        Ok(format!("{:08x}", sum.sum()))
    }

    /// The files that hold its compilers.
    pub(crate) fn libraries(&self) -> impl Iterator<Item = &PathBuf> {
        let is_turnip = self.target.driver() == DriverKind::Turnip;
        let turnip = self.runtime.turnip.as_ref().filter(|_| is_turnip);
        self.runtime.gallium.iter().chain(turnip)
    }

    /// Fails unless Vulkan programs can run on it.
    pub(crate) fn require_vulkan(&self) -> Result<()> {
        if self.runtime.turnip.is_some() {
            return Ok(());
        }
        let remedy = if !self.target.driver().is_for_adreno() {
            "only an Adreno has one"
        } else if self.runtime.is_own {
            "configure Mesa with -Dvulkan-drivers=freedreno"
        } else {
            "run `shadersim mesa install` for its series again"
        };
        Err(Error::Setup(format!(
            "{} has no Vulkan driver; {remedy}",
            self.description()
        )))
    }

    /// The variables that are set for it, besides those that it inherits.
    pub(crate) fn variables(&self) -> impl Iterator<Item = (&String, &String)> {
        self.variables.iter()
    }

    /// Fails if it has GL, and no context can be made on it.
    pub fn try_out(&self) -> Result<()> {
        // Such a build still serves for pipelines, and GLSL gets its own error.
        if self.skips_gl {
            return self.require_vulkan();
        }
        if self.runtime.turnip.is_some() && self.require_gl().is_err() {
            return Ok(());
        }
        let mut client = Client::start(self, None)?;
        match ending_of(client.new_context(Api::Es))? {
            Ending::Finished => Ok(()),
            ending => Err(Error::Setup(format!(
                "{} makes no context: {ending}",
                self.description()
            ))),
        }
    }

    pub(crate) fn arch(&self) -> Arch {
        self.runtime.arch
    }

    fn require_gl(&self) -> Result<()> {
        self.runtime.require_gl(self.target.driver())
    }

    pub(crate) fn client_program(&self) -> Result<PathBuf> {
        self.require_gl()?;
        Ok(self.helpers.client())
    }

    pub(crate) fn vulkan_client_program(&self) -> Result<PathBuf> {
        self.require_vulkan()?;
        Ok(self.helpers.client())
    }

    /// One of piglit's programs: from the user's own build if piglit's variable names one for this
    /// architecture, else Debian's.
    pub(crate) fn piglit_program(&self, name: &str) -> Result<PathBuf> {
        self.require_gl()?;
        let own = env::var_os("PIGLIT_BUILD_DIR").map(PathBuf::from);
        if let Some(folder) = own
            .as_ref()
            .filter(|folder| !folder.join("bin").join(name).exists())
        {
            return Err(Error::Setup(format!(
                "PIGLIT_BUILD_DIR is {}, which has no bin/{name}",
                folder.display()
            )));
        }
        let usable =
            &self.piglit_roots[usize::from(!self.runtime.has_c_library(NEWER_PIGLIT_NEEDS))..];
        let roots = usable.iter().map(PathBuf::as_path).chain([Path::new("/")]);
        let debian = roots.map(|root| root.join(self.arch().library_folder()).join("piglit"));
        let mut candidates = own
            .into_iter()
            .chain(debian)
            .map(|folder| folder.join("bin").join(name));
        candidates
            .find(|path| Arch::of_file(path) == Some(self.arch()))
            .ok_or_else(|| {
                Error::Setup(format!(
                    "piglit's {name} for {} is missing; run `shadersim mesa install 26.1`, which \
                     brings it, or set PIGLIT_BUILD_DIR to your own build",
                    self.arch().name()
                ))
            })
    }

    /// A command that runs a program on this driver. Unless that is a software driver, only a
    /// session can start it.
    pub fn command(&self, program: &Path) -> Result<Command> {
        let inherited = folders_in(env::var_os("LD_LIBRARY_PATH"));
        let mut command = self.bridged_loader(program, &inherited)?;
        command.arg(program);
        Ok(command)
    }

    /// The loader with all the options and variables for a program, whose path must follow.
    pub(crate) fn bridged_loader(&self, program: &Path, folders: &[PathBuf]) -> Result<Command> {
        let mut command = self.loader(program, folders)?;
        if let Some(shim) = self.target.driver().shim() {
            // The bridge must come first, or it sees nothing. Bare names, as this list cannot hold
            // spaces.
            command.arg("--preload").arg(format!("{BRIDGE} {shim}"));
            command
                .env_remove("LIBGL_ALWAYS_SOFTWARE")
                .env_remove("GALLIUM_DRIVER");
        }
        command.envs(&self.variables);
        Ok(command)
    }

    /// The loader that finds a program's libraries. The user's `folders` come after Mesa's.
    pub(crate) fn loader(&self, program: &Path, folders: &[PathBuf]) -> Result<Command> {
        let mut all = vec![self.helpers.folder.clone(), self.plain_names.clone()];
        if let Some(root) = self
            .piglit_roots
            .iter()
            .find(|root| program.starts_with(root))
        {
            let libraries = root.join(self.arch().library_folder());
            all.extend([libraries.join("piglit/lib"), libraries]);
        }
        all.extend_from_slice(folders);
        self.runtime.loader(&all)
    }
}

/// A list of Mesa's, with more at its end.
fn with_entry(name: &str, list: Option<String>, entry: &str) -> String {
    let separator = if name == "MESA_EXTENSION_OVERRIDE" {
        ' '
    } else {
        ','
    };
    match list.filter(|list| !list.is_empty()) {
        Some(list) => format!("{list}{separator}{entry}"),
        None => entry.to_owned(),
    }
}
