//! `completions` and `man`, both made from the definitions of the commands.

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap_complete::Shell;

use crate::documents;
use crate::status::Status;

/// Print the completions for a shell.
#[derive(clap::Args)]
pub struct CompletionsArgs {
    shell: Shell,
}

/// Print the man page, or write one for each command.
#[derive(clap::Args)]
pub struct ManArgs {
    /// The folder for all pages.
    #[arg(short, long, value_name = "DIR")]
    output: Option<PathBuf>,
}

pub fn completions(args: &CompletionsArgs, mut command: clap::Command) -> Result<Status> {
    let (name, mut script) = (command.get_name().to_owned(), Vec::new());
    clap_complete::generate(args.shell, &mut command, name, &mut script);
    // clap_complete 4.6 spells a name with a hyphen in two ways for bash, which then never match.
    documents::print(String::from_utf8(script)?.replace("polly__subcmd__jscop", "polly__jscop"))?;
    Ok(Status::DONE)
}

pub fn man(args: &ManArgs, command: clap::Command) -> Result<Status> {
    // The long version has several lines, and a page's footer has one.
    let command = command.long_version(None).disable_help_subcommand(true);
    match &args.output {
        Some(folder) => std::fs::create_dir_all(folder)
            .and_then(|()| clap_mangen::generate_to(command, folder))
            .with_context(|| format!("cannot write into {}", folder.display()))?,
        None => {
            let mut page = Vec::new();
            clap_mangen::Man::new(command).render(&mut page)?;
            documents::print(page)?;
        }
    }
    Ok(Status::DONE)
}
