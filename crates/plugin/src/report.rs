//! Tells the user what happened: as LLVM's remarks and diagnostics, and as events for the CLI.

use std::collections::HashSet;
use std::fs::OpenOptions;
use std::io::Write;
use std::path::PathBuf;

use itertools::Itertools;
use jscop_detect::{Detection, Region};
use jscop_emit::{Version, any_when};
use jscop_llvm::{Function, Location, Loop, SourcePoint};
use jscop_ops::{Event, Place, PluginOptions};

use crate::census;

#[derive(Clone, Copy)]
pub(crate) struct Reporter<'a> {
    pub function: Function,
    pub options: &'a PluginOptions,
}

/// What LLVM's copies of one source loop have in common.
fn identity(inner: Loop) -> Option<(Location, u32)> {
    inner.start().map(|start| (start.location(), start.column()))
}

fn place(function: &str, point: Option<SourcePoint>) -> Place {
    let (file, line) = point.map(SourcePoint::location).map(|at| (at.file, at.line)).unzip();
    Place { file, line, function: function.into() }
}

impl Reporter<'_> {
    /// Whether anyone reads what becomes of the loops.
    pub fn is_heard(&self) -> bool {
        self.options.events.is_some() || self.function.wants_remarks()
    }

    /// Makes a remark on each of the region's loops, if it has a fate. Gives their places.
    fn announce(&self, region: &Region, fate: Option<(bool, &str)>) -> (Place, Vec<Place>) {
        let (function, scop) = (self.function.name(), &region.jscop.name);
        let starts =
            region.loops.iter().unique_by(|inner| identity(**inner)).map(|inner| inner.start());
        let mut places = Vec::new();
        for start in starts {
            start.inspect(|start| census::strike_off(*start));
            if let Some((is_optimized, text)) = fate {
                let fate = if is_optimized { "optimized" } else { "left alone" };
                let other = format!("the loop is part of {scop}, which is {fate}");
                self.function.remark(
                    start,
                    is_optimized,
                    if places.is_empty() { text } else { &other },
                );
            }
            places.push(place(&function, start));
        }
        (places.remove(0), places)
    }

    pub fn exported(&self, region: &Region, file: PathBuf) {
        let (place, loops) = self.announce(region, None);
        self.record(&Event::Exported { place, scop: region.jscop.name.clone(), loops, file });
    }

    pub fn optimized(&self, region: &Region, versions: &[Version], mut notes: Vec<String>) {
        let scop = region.jscop.name.clone();
        let when = any_when(versions);
        for Version { program, number, .. } in
            versions.iter().filter(|own| own.program.when != when)
        {
            let name =
                number.map_or("the first schedule".into(), |number| format!("version {number}"));
            notes.push(format!("{name} needs {}", program.when));
        }
        let sizes = when.conjuncts().iter().map(ToString::to_string);
        let assumed =
            region.jscop.assumptions.iter().map(|assumption| assumption.condition.clone());
        let conditions: Vec<_> = sizes.chain(assumed).collect();
        let heading = if conditions.is_empty() { "" } else { "; the original loops run unless: " };
        let text = format!("{scop}: {}{heading}{}", notes.join("; "), conditions.join("; "));
        let (place, loops) = self.announce(region, Some((true, &text)));
        self.record(&Event::Optimized { place, scop, loops, notes, conditions });
    }

    pub fn left_alone(&self, region: &Region, reason: String) {
        let scop = region.jscop.name.clone();
        let text = format!("{scop} is left alone: {reason}");
        let (place, loops) = self.announce(region, Some((false, &text)));
        self.record(&Event::LeftAlone { place, scop, loops, reason });
    }

    /// Reports the loops that are in no region, each source loop once for each reason.
    pub fn refusals(&self, Detection { regions, refusals, unusual, .. }: &Detection) {
        let function = self.function.name();
        let in_order = refusals.iter().rev();
        for (inner, refusal) in in_order.unique_by(|(inner, why)| (identity(*inner), &why.reason)) {
            self.refused_in(&function, inner.start(), refusal.at.source_point(), &refusal.reason);
        }
        let modelled = regions.iter().flat_map(|region| &region.loops);
        let mut told: HashSet<_> = modelled
            .chain(refusals.iter().map(|(inner, _)| inner))
            .map(|inner| identity(*inner))
            .collect();
        for inner in unusual.iter().filter(|inner| told.insert(identity(**inner))) {
            self.refused_in(&function, inner.start(), None, "it runs only when some size is tiny");
        }
    }

    pub fn skipped(&self, reason: &str) {
        for inner in self.function.loops().unique_by(|inner| identity(*inner)) {
            self.refused_in(&self.function.name(), inner.start(), None, reason);
        }
    }

    /// The remark stands at the cause, because that is the line to change.
    pub fn refused_in(
        &self,
        function: &str,
        start: Option<SourcePoint>,
        cause: Option<SourcePoint>,
        reason: &str,
    ) {
        start.inspect(|start| census::strike_off(*start));
        let cause = cause.or(start);
        let (place, start) = (place(function, cause), place(function, start.or(cause)));
        let which = if place == start { String::new() } else { format!(" at {start}") };
        self.function.remark(cause, false, &format!("the loop{which} is left alone: {reason}"));
        self.record(&Event::Refused { place, start, reason: reason.into() });
    }

    pub fn warn(&self, message: &str) {
        self.function.diagnose(false, &format!("polly-jscop: {message}"));
    }

    /// The event comes first, because some hosts exit at an error.
    pub fn fail(&self, status: u8, message: String) {
        let diagnostic = format!("polly-jscop: {message}");
        self.record(&Event::Failed { status, message });
        self.function.diagnose(true, &diagnostic);
    }

    fn record(&self, event: &Event) {
        let Some(path) = &self.options.events else { return };
        let appended = serde_json::to_string(event).map_err(Into::into).and_then(|line| {
            OpenOptions::new()
                .create(true)
                .append(true)
                .open(path)?
                .write_all((line + "\n").as_bytes())
        });
        if let Err(error) = appended {
            self.function
                .diagnose(true, &format!("polly-jscop: cannot write {}: {error}", path.display()));
        }
    }
}
