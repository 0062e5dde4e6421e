//! Tells the user what happened: as LLVM's remarks and diagnostics, and as events for the CLI.

use std::fs::OpenOptions;
use std::io::Write;
use std::path::PathBuf;

use jscop_detect::Region;
use jscop_llvm::{Function, Value};
use jscop_loops::Program;
use jscop_ops::{Event, Place, PluginOptions};

#[derive(Clone, Copy)]
pub(crate) struct Reporter<'a> {
    pub function: Function,
    pub options: &'a PluginOptions,
}

impl Reporter<'_> {
    fn place(&self, instruction: Value) -> Place {
        let (file, line) =
            instruction.location().map(|location| (location.file, location.line)).unzip();
        Place { file, line, function: self.function.name() }
    }

    pub fn exported(&self, region: &Region, file: PathBuf) {
        self.record(&Event::Exported {
            place: self.place(region.anchor),
            scop: region.jscop.name.clone(),
            file,
        });
    }

    pub fn optimized(&self, region: &Region, program: &Program, notes: Vec<String>) {
        let scop = region.jscop.name.clone();
        region.anchor.remark(true, &format!("{scop}: {}", notes.join("; ")));
        let sizes = program.when.conjuncts().iter().map(ToString::to_string);
        let assumed =
            region.jscop.assumptions.iter().map(|assumption| assumption.condition.clone());
        self.record(&Event::Optimized {
            place: self.place(region.anchor),
            scop,
            notes,
            conditions: sizes.chain(assumed).collect(),
        });
    }

    pub fn left_alone(&self, region: &Region, reason: String) {
        let scop = region.jscop.name.clone();
        region.anchor.remark(false, &format!("{scop} is left alone: {reason}"));
        self.record(&Event::LeftAlone { place: self.place(region.anchor), scop, reason });
    }

    pub fn refused(&self, at: Value, reason: &str) {
        at.remark(false, &format!("the loop is left alone: {reason}"));
        self.record(&Event::Refused { place: self.place(at), reason: reason.into() });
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
