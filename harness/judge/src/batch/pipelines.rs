//! Splits archives and modules of SPIR-V into pipelines, which any thread can compile.

use std::collections::HashMap;
use std::sync::Arc;

use shadersim::{Family, Gpu};
use shadersim_backend::{Ending, SetupError};
use shadersim_input::{GpuRequest, Hints, InputPath, Pipelines, Rejected, UnreadPipeline};

use crate::{Before, CompilerName, Plan, Request, Setup, guarded};

/// The first Adrenos that turnip drives.
const FIRST_GENERATION: u8 = 6;

/// One thing in such a file.
pub(super) enum Piece {
    /// With the plan that has turnip compile it.
    Pipeline(Box<UnreadPipeline>, Arc<Plan>),
    Rejected(Box<Rejected>),
    /// The path of a file that was found in a folder, and has no pipeline that is wanted.
    PassedOver(String),
    /// Some of its pipelines may fall to other shards.
    Shared,
    Failed(SetupError),
}

pub(super) type Pieces = Box<dyn Iterator<Item = Piece> + Send>;

/// Finds out once for each file whether its pipelines can be compiled.
pub(super) struct Splitter<'a> {
    request: &'a Request,
    hints: &'a Hints,
    /// A second compiler that must take them too.
    before: Option<Before>,
    /// For each GPU, why a Mesa has no turnip for it.
    absences: HashMap<&'static str, Option<SetupError>>,
}

impl<'a> Splitter<'a> {
    pub fn new(request: &'a Request, hints: &'a Hints, before: Option<Before>) -> Self {
        Self {
            request,
            hints,
            before,
            absences: HashMap::new(),
        }
    }

    /// A file that no compiler here can take is not opened.
    pub fn split(
        &mut self,
        path: &InputPath,
        gpu: &GpuRequest,
        open: impl FnOnce() -> Arc<Pipelines>,
    ) -> Pieces {
        let name = path.name();
        let opened = self.plan(path, gpu).and_then(|plan| {
            let bug = |bug| Piece::Rejected(Rejected::new(&name, bug));
            Ok((Arc::new(plan), guarded(open).map_err(bug)?))
        });
        let (plan, file) = match opened {
            Ok(opened) => opened,
            Err(piece) => return Box::new(path.is_own().then_some(piece).into_iter()),
        };
        let rejections = file.rejections(self.hints).into_iter().map(Piece::Rejected);
        let mark = match (file.is_idle(self.hints), path.is_named) {
            (false, _) => path.is_shared().then_some(Piece::Shared),
            (true, false) => path.is_own().then_some(Piece::PassedOver(name)),
            (true, true) => None,
        };
        let pipelines = file.unread(self.hints).map(move |mut unread| {
            unread.label.gpu = Some(plan.setup.gpu);
            unread.label.assumed.extend(plan.assumed.clone());
            Piece::Pipeline(Box::new(unread), plan.clone())
        });
        Box::new(mark.into_iter().chain(rejections).chain(pipelines))
    }

    /// A file that the user has named must be judged. One that only lies in a folder is skipped, so
    /// that the GLSL beside it can be judged with any compiler.
    fn plan(&mut self, path: &InputPath, gpu: &GpuRequest) -> Result<Plan, Piece> {
        let name = path.name();
        let plan = self.request.plan_for(gpu);
        let mut plan = plan.map_err(|what| Piece::Rejected(Rejected::new(&name, what)))?;
        let before = self.before.as_ref().map(|it| it.beside(&plan.setup));
        plan.setup = plan.setup.with_turnip();
        let setups = Vec::from_iter(before.iter().chain([&plan.setup]).map(Setup::with_turnip));

        let ending = match (objection(&setups), path.is_named) {
            (Some(why), true) => Ending::Unsupported(why),
            (Some(why), false) => Ending::lacks(why),
            (None, is_named) => match self.absence(plan.setup.gpu, &setups) {
                None => return Ok(plan),
                Some(error) if is_named => return Err(Piece::Failed(error)),
                Some(error) => Ending::lacks(error),
            },
        };
        let label = plan.label(&name);
        Err(Piece::Rejected(Box::new(Rejected { label, ending })))
    }

    fn absence(&mut self, gpu: Gpu, setups: &[Setup]) -> Option<SetupError> {
        let time_limit = self.request.time_limit;
        let find = || setups.iter().find_map(|it| it.driver(time_limit).err());
        self.absences.entry(gpu.name()).or_insert_with(find).clone()
    }
}

/// Why these compilers, which are for one GPU, can take no pipeline.
fn objection(setups: &[Setup]) -> Option<String> {
    let gpu = setups.first()?.gpu;
    if !matches!(gpu.family(), Family::Adreno(it) if it.generation >= FIRST_GENERATION) {
        return Some(format!(
            "SPIR-V and Fossilize archives need turnip, which drives a6xx and later, and not {gpu}"
        ));
    }
    let is_builtin = |setup: &Setup| setup.compiler == CompilerName::Builtin;
    setups.iter().any(is_builtin).then(|| {
        "the built-in compiler takes no SPIR-V and no Fossilize archive; name a Mesa as the \
         compiler, such as mesa:26.1"
            .to_owned()
    })
}
