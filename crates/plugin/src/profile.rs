//! Recording a profile, and what one says of a function.

use std::collections::{BTreeSet, HashSet};
use std::path::Path;
use std::sync::{Once, OnceLock};

use jscop_detect::Region;
use jscop_emit::{Failure, MAX_VALUES};
use jscop_llvm::{Function, Loop};
use jscop_ops::{Analysed, Budgets, Recorded, Recording, Site, is_hot};

use crate::report::Reporter;

pub(crate) const COLD: &str = "the profile says that it is cold";

fn site(function: Function, outer: Option<Loop>) -> Site {
    let path = function.module_path();
    let file = Path::new(&path).file_name().unwrap_or_default().to_string_lossy().into();
    let line = outer.and_then(Loop::start).map(|start| start.location().line);
    Site { file, function: function.name(), line, ..Site::default() }
}

/// Has the program record each region, and each outermost loop that is in none.
pub(crate) fn record(reporter: &Reporter, regions: &[Region]) {
    let Reporter { function, options } = *reporter;
    if !jscop_emit::can_record(function) {
        static WARNING: Once = Once::new();
        return WARNING.call_once(|| {
            reporter.warn("a profile needs x86-64 and a C library; none is recorded")
        });
    }
    let describe = |site: &Site| serde_json::to_string(site).expect("it is plain data");
    let modelled: HashSet<_> = regions.iter().flat_map(|region| &region.loops).collect();
    let others = function.loops().filter(|own| own.parent().is_none() && !modelled.contains(own));
    for outer in others.collect::<Vec<_>>() {
        jscop_emit::record_loop(function, outer, &describe(&site(function, Some(outer))));
    }
    for region in regions {
        let (jscop, budgets) = (region.jscop.clone(), Budgets::from(options.budgets));
        let sizes = || jscop_ops::efforts(&Analysed::new(jscop, &budgets).ok()?, &budgets).ok();
        let efforts = jscop_ops::on_large_stack(sizes).ok().flatten().unwrap_or_default();
        let lengths = efforts.iter().flat_map(|effort| &effort.lengths);
        let names: BTreeSet<_> =
            lengths.flat_map(|own| own.variables()).map(|own| own.to_string()).collect();
        let own = Site {
            fingerprint: region.jscop.fingerprint.clone(),
            parameters: names.into_iter().take(MAX_VALUES).collect(),
            ..site(function, region.loops.first().copied())
        };
        match jscop_emit::record_region(function, region, &describe(&own), &own.parameters) {
            Ok(()) => reporter.left_alone(region, "its runs are recorded".into()),
            Err(Failure::Declined(cause) | Failure::Invalid(cause)) => {
                reporter.warn(&format!("{} is not recorded: {cause}", region.jscop.name));
            }
        }
    }
}

/// `None` without a profile. One that cannot be read gets a warning, and counts as none.
fn recorded(reporter: &Reporter) -> Option<Recorded<'static>> {
    static RECORDING: OnceLock<Option<Recording>> = OnceLock::new();
    let read = || {
        let recording = Recording::read(reporter.options.profile_use.as_ref()?);
        recording
            .inspect_err(|cause| reporter.warn(&format!("the profile is not used: {cause}")))
            .ok()
    };
    Some(RECORDING.get_or_init(read).as_ref()?.of(&site(reporter.function, None)))
}

/// Whether our profile or LLVM's says that none of the function's loops matters.
pub(crate) fn is_cold_function(reporter: &Reporter) -> bool {
    let Reporter { function, options } = *reporter;
    !options.force
        && (recorded(reporter).is_some_and(|own| !is_hot(own.share()))
            || function.loops().all(|own| function.is_cold(own)))
}

/// Puts the profile into the regions' files, and gives whether each is cold. This must come before any
/// region is replaced.
pub(crate) fn apply(reporter: &Reporter, regions: &mut [Region]) -> Vec<bool> {
    let Reporter { function, options } = *reporter;
    let fingerprint = |region: &Region| region.jscop.fingerprint.clone().unwrap_or_default();
    let (recorded, all) = (recorded(reporter), regions.iter().map(fingerprint).collect::<Vec<_>>());
    let is_stale = recorded.as_ref().is_some_and(|own| own.is_stale(&all));
    if is_stale {
        reporter.warn(&format!(
            "the profile is stale for {}, whose loops or flags have changed",
            function.name()
        ));
    }
    let is_cold = |region: &mut Region| {
        region.jscop.profile = recorded.as_ref().and_then(|own| own.profile(&fingerprint(region)));
        let has_no_run = recorded.is_some() && !is_stale;
        let is_cold = region.jscop.profile.as_ref().map_or(has_no_run, |own| !is_hot(own.share));
        !options.force && (is_cold || region.loops.iter().all(|own| function.is_cold(*own)))
    };
    regions.iter_mut().map(is_cold).collect()
}
