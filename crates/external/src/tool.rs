//! An external scheduler, and one exchange with it.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

use jscop_schema::Analysis;
use serde::{Deserialize, Serialize};

use crate::{Endpoint, TOKEN_VARIABLE, command};

/// The most that a tool may write to either stream, or a service may reply.
pub(crate) const MAX_OUTPUT_BYTES: usize = 16 << 20;
/// How much of a tool's standard error is reported.
const TAIL_BYTES: usize = 2048;

pub type Tools = BTreeMap<String, Tool>;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Tool {
    pub transport: Transport,
    pub format: Format,
    /// Our tiling and vector kernels go on top of the tool's order.
    pub tune: bool,
    /// The same question always gets the same answer, so a server may keep it.
    pub cache: bool,
    /// Which dependences the tool is sent.
    pub dependences: Option<Analysis>,
    pub timeout: Duration,
    pub description: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Transport {
    Command { program: String, arguments: Vec<String>, directory: PathBuf },
    Http(Endpoint),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Format {
    #[default]
    Jscop,
    OpenScop,
}

pub struct Answer {
    /// The error completes the sentence "The tool ...".
    pub output: Result<Vec<u8>, String>,
    /// The end of its standard error, or of the body of an HTTP error.
    pub stderr: String,
}

impl Tool {
    /// The words of its command that name files, such as its script.
    pub fn files(&self) -> Vec<PathBuf> {
        let Transport::Command { program, arguments, directory } = &self.transport else {
            return Vec::new();
        };
        let words = program.contains('/').then_some(program).into_iter().chain(arguments);
        words.map(|word| directory.join(word)).filter(|path| path.is_file()).collect()
    }

    /// Returns within the tool's time limit.
    pub fn ask(&self, question: &[u8]) -> Answer {
        match &self.transport {
            Transport::Command { program, arguments, directory } => {
                let is_path = program.contains('/');
                let mut command =
                    Command::new(if is_path { directory.join(program) } else { program.into() });
                command.args(arguments).current_dir(directory).env_remove(TOKEN_VARIABLE);
                command::run(command, question, self.timeout)
            }
            Transport::Http(endpoint) => {
                let media_type = match self.format {
                    Format::Jscop => "application/json",
                    Format::OpenScop => "text/plain",
                };
                match endpoint.post("", media_type, question, self.timeout) {
                    Ok(reply) if reply.status == 200 => {
                        Answer { output: Ok(reply.body), stderr: String::new() }
                    }
                    Ok(reply) => Answer {
                        output: Err(format!("answered with HTTP status {}", reply.status)),
                        stderr: tail(&reply.body),
                    },
                    Err(error) => Answer { output: Err(error.to_string()), stderr: String::new() },
                }
            }
        }
    }
}

/// The end of a stranger's text, with nothing that could steer a terminal.
pub fn tail(bytes: &[u8]) -> String {
    let text = String::from_utf8_lossy(&bytes[bytes.len().saturating_sub(TAIL_BYTES)..]);
    text.trim().chars().filter(|letter| !letter.is_control() || "\n\t".contains(*letter)).collect()
}
