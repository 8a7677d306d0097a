//! `shadersim mesa`.

use std::io::{self, Write};

use clap::Subcommand;
use shadersim_judge::{Exit, Result};
use shadersim_mesa::{Cache, DriverKind, Installed, Mirror, Series, Target};

use crate::arguments::GpuOption;
use crate::output::tell;

#[derive(Subcommand)]
pub enum Mesa {
    /// Unpack a series of Mesa, with turnip, and piglit, from Debian's packages. No root is needed
    #[command(mut_arg("name", |gpu| gpu.help("Install only what this GPU needs")))]
    Install {
        /// Any series that one of Debian's suites has, such as 26.1
        #[arg(value_name = "VERSION", value_parser = parse_series)]
        series: Series,
        /// The address of a Debian archive [default: the one that this machine's apt uses]
        #[arg(long, value_name = "URL")]
        mirror: Option<String>,
        #[command(flatten)]
        gpu: GpuOption,
    },
    /// Show what is installed, and which GPUs each build serves
    List,
}

fn parse_series(name: &str) -> std::result::Result<Series, String> {
    Series::named(name).ok_or_else(|| format!("expected a series such as {}", Series::USUAL))
}

impl Mesa {
    pub fn run(self) -> Result<Exit> {
        let cache = Cache::of_user()?;
        if let Self::Install {
            series,
            mirror,
            gpu,
        } = self
        {
            let mirror = mirror.as_deref().map(Mirror::new).transpose()?;
            let mirror = || mirror.clone().map_or_else(Mirror::of_machine, Ok);
            let is_adreno = gpu
                .request()
                .named()?
                .map(|gpu| Target::Emulated(gpu).driver().is_for_adreno());
            let is_wanted = |driver: &DriverKind| match is_adreno {
                Some(true) => driver.is_for_adreno(),
                Some(false) => *driver == DriverKind::Lima,
                None => true,
            };
            for driver in DriverKind::ALL.into_iter().filter(is_wanted) {
                shadersim_mesa::install(&cache, series, driver, &mirror, &|step| {
                    tell(format_args!("{step}"));
                })?;
            }
        }
        list(&cache)
    }
}

fn list(cache: &Cache) -> Result<Exit> {
    let builds = Installed::all(cache)?;
    let mut out = io::stdout().lock();
    if builds.is_empty() {
        tell(format_args!(
            "no Mesa is installed; run: shadersim mesa install 26.1"
        ));
    }
    for build in builds {
        let is_served = |&driver: &DriverKind| matches!(Installed::for_driver(cache, build.series, driver), Ok(Some(used)) if used.arch == build.arch);
        let serves = DriverKind::ALL
            .into_iter()
            .filter(is_served)
            .map(|driver| match driver {
                DriverKind::Freedreno => "Adreno",
                DriverKind::Turnip => "turnip",
                DriverKind::Lima => "mali400",
                DriverKind::Software => "llvmpipe",
            });
        let serves = serves.collect::<Vec<_>>().join(", ");
        let Installed {
            series,
            arch,
            version,
            root,
            ..
        } = &build;
        writeln!(
            out,
            "mesa:{series}  {version:<18} {}  {serves:<25} {}",
            arch.name(),
            root.display()
        )?;
    }
    if let Some(folder) = shadersim_mesa::piglit_tests(cache) {
        writeln!(out, "piglit's tests are in {}", folder.display())?;
    }
    Ok(Exit::Passed)
}
