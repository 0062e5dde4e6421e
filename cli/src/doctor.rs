//! `doctor`: tries each thing that the other commands rely on.

use std::ffi::OsStr;
use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use jscop_ops::{Event, PluginOptions};
use jscop_schema::to_json;
use serde::Serialize;

use crate::compiler::{self, Language};
use crate::status::Status;
use crate::{documents, plugin};

/// Each has a product that is optimized, and exits with 0 if one cell of it is right.
const C_PROGRAM: &str = "
static int a[64][64], b[64][64];
__attribute__((noinline)) void square(int n) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < n; k++)
        b[i][j] += a[i][k] * a[k][j];
}
int main(int count, char **words) {
  a[1][2] = 3, a[2][4] = 5;
  square(60 + count);
  return b[1][4] != 15;
}
";
const FORTRAN_PROGRAM: &str = "
program doctor
  integer :: a(64, 64) = 0, b(64, 64) = 0, i, j, k
  a(1, 2) = 3 + command_argument_count()
  a(2, 4) = 5
  do i = 1, 64
    do j = 1, 64
      do k = 1, 64
        b(i, j) = b(i, j) + a(i, k) * a(k, j)
      end do
    end do
  end do
  if (b(1, 4) /= 15) stop 1
end
";

/// Check the installation: the compilers, the plugin and the configuration.
#[derive(clap::Args)]
pub struct Args {
    /// Report as JSON.
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Finding {
    subject: &'static str,
    works: bool,
    /// If not, only some uses are lost without it.
    required: bool,
    detail: String,
}

pub fn run(args: &Args) -> Result<Status> {
    let schedulers = jscop_ops::load_tools(None).map(|tools| {
        let names = jscop_ops::schedulers(&tools).schedulers.into_iter().map(|known| known.name);
        names.collect::<Vec<_>>().join(", ")
    });
    let findings = [
        ("version", true, Ok(crate::version().replace('\n', ", "))),
        ("plugin", true, plugin::path().map(|path| path.display().to_string())),
        ("C and C++", true, try_out(Language::C, "doctor.c", C_PROGRAM)),
        ("Fortran", false, try_out(Language::Fortran, "doctor.f90", FORTRAN_PROGRAM)),
        ("schedulers", true, schedulers.map_err(Into::into)),
    ];
    let findings = findings.map(|(subject, required, outcome): (_, _, Result<String>)| Finding {
        subject,
        required,
        works: outcome.is_ok(),
        detail: outcome.unwrap_or_else(|error| format!("{error:#}")),
    });
    let line = |Finding { subject, works, required, detail }: &Finding| {
        let state = match (works, required) {
            (true, _) => "ok",
            (false, true) => "FAILED",
            (false, false) => "missing",
        };
        format!("{state:8}{subject}: {detail}\n")
    };
    documents::print(if args.json {
        to_json(&findings)
    } else {
        findings.iter().map(line).collect()
    })?;
    let is_healthy = findings.iter().all(|finding| finding.works || !finding.required);
    Ok(if is_healthy { Status::DONE } else { Status::BAD_INPUT })
}

fn try_out(language: Language, name: &str, text: &str) -> Result<String> {
    let options = PluginOptions { force: true, ..PluginOptions::default() };
    let compiler = Path::new(compiler::command(language, &options, &[])?.get_program()).to_owned();
    let folder = tempfile::tempdir().context("cannot make a temporary folder")?;
    let (source, program) = (folder.path().join(name), folder.path().join("doctor"));
    fs::write(&source, text)?;
    let own = [OsStr::new("-o"), program.as_os_str()];
    let compilation = compiler::compile(&source, &own, &[], options)?;
    let compiler = compiler.display();
    ensure!(
        compilation.status == Status::DONE,
        "{compiler} cannot build a program with the plugin"
    );
    ensure!(
        compilation.events.iter().any(|event| matches!(event, Event::Optimized { .. })),
        "{compiler} builds a matrix product, but the plugin does not optimize it"
    );
    let status = Command::new(&program).status().context("cannot run the test program")?;
    ensure!(status.success(), "the test program ended with {status}");
    Ok(format!("{compiler} optimizes a matrix product, and it runs"))
}
