//! The TOML file that names the external schedulers.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, fs};

use jscop_schema::{Analysis, Invalid};
use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use toml::Spanned;

use crate::{Endpoint, Format, Tool, Tools, Transport};

/// Names the file where no option does.
pub const CONFIG_VARIABLE: &str = "POLLY_JSCOP_CONFIG";
/// Holds the service's bearer token, for the server and for its clients.
pub const TOKEN_VARIABLE: &str = "POLLY_JSCOP_TOKEN";

const DEFAULT_TIMEOUT_SECONDS: f64 = 20.0;
const MAX_TIMEOUT_SECONDS: f64 = 86_400.0;

/// `Server` is the type of the `[server]` table, which only the server reads.
#[derive(Debug, Default)]
pub struct Config<Server = IgnoredAny> {
    pub server: Server,
    pub tools: Tools,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File<Server> {
    #[serde(default)]
    server: Server,
    #[serde(default)]
    schedulers: BTreeMap<Spanned<String>, Entry>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
struct Entry {
    command: Option<Vec<String>>,
    url: Option<String>,
    token_env: Option<String>,
    #[serde(default)]
    format: Format,
    #[serde(default)]
    tune: bool,
    #[serde(default)]
    cache: bool,
    #[serde(default)]
    dependences: Wanted,
    timeout_seconds: Option<f64>,
    #[serde(default)]
    description: String,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Wanted {
    #[default]
    Value,
    Memory,
    None,
}

/// `path`, or else the file that the environment names.
pub fn config_file(path: Option<&Path>) -> Option<PathBuf> {
    let named = || env::var_os(CONFIG_VARIABLE).filter(|path| !path.is_empty());
    path.map(Path::to_owned).or_else(|| named().map(PathBuf::from))
}

impl<Server: Default + DeserializeOwned> Config<Server> {
    /// Reads `path`, or else the file that the environment names; with neither, there are no
    /// tools. No tool may take one of the `reserved` names.
    pub fn load(path: Option<&Path>, reserved: &[&str]) -> Result<Self, Invalid> {
        let Some(path) = config_file(path) else { return Ok(Self::default()) };
        let unreadable = |error| Invalid::new(path.display().to_string(), format!("{error}"));
        let text = fs::read_to_string(&path).map_err(unreadable)?;
        let mut directory = std::path::absolute(&path).map_err(unreadable)?;
        directory.pop();
        Self::parse(&text, &directory, reserved).map_err(|(offset, cause)| {
            let line = 1 + text.bytes().take(offset).filter(|byte| *byte == b'\n').count();
            Invalid::new(format!("{}: line {line}", path.display()), cause)
        })
    }

    /// An error comes with its offset in the text.
    fn parse(text: &str, directory: &Path, reserved: &[&str]) -> Result<Self, (usize, String)> {
        let file: File<Server> = toml::from_str(text).map_err(|error| {
            (error.span().map_or(0, |span| span.start), error.message().trim().to_owned())
        })?;
        let mut tools = Tools::new();
        for (name, entry) in file.schedulers {
            let (offset, name) = (name.span().start, name.into_inner());
            let tool = check_name(&name, reserved)
                .and_then(|()| entry.into_tool(directory))
                .map_err(|cause| (offset, format!("scheduler {name:?}: {cause}")))?;
            tools.insert(name, tool);
        }
        Ok(Self { server: file.server, tools })
    }
}

/// A number of seconds from the file.
pub fn time_limit(seconds: f64) -> Result<Duration, String> {
    if seconds > 0.0 && seconds <= MAX_TIMEOUT_SECONDS {
        return Ok(Duration::from_secs_f64(seconds));
    }
    Err(format!("a time limit must be above 0 and at most {MAX_TIMEOUT_SECONDS} seconds"))
}

fn check_name(name: &str, reserved: &[&str]) -> Result<(), String> {
    let is_plain = |letter: char| letter.is_ascii_alphanumeric() || "-_.".contains(letter);
    if name.is_empty() || !name.chars().all(is_plain) {
        return Err("a name consists of letters, digits, `-`, `_` and `.`".into());
    }
    if reserved.contains(&name) {
        return Err("a built-in scheduler has this name".into());
    }
    Ok(())
}

impl Entry {
    fn into_tool(self, directory: &Path) -> Result<Tool, String> {
        let Self { command, url, token_env, format, tune, cache, description, .. } = self;
        let transport = match (command, url) {
            (Some(_), None) if token_env.is_some() => Err("`token-env` goes with `url`")?,
            (Some(words), None) => {
                let (program, arguments) = words.split_first().ok_or("`command` is empty")?;
                Transport::Command {
                    program: program.clone(),
                    arguments: arguments.to_vec(),
                    directory: directory.to_owned(),
                }
            }
            (None, Some(url)) => Transport::Http(Endpoint::new(&url, token_env)?),
            _ => Err("give either `command` or `url`")?,
        };
        let timeout = time_limit(self.timeout_seconds.unwrap_or(DEFAULT_TIMEOUT_SECONDS))?;
        let dependences = match self.dependences {
            Wanted::Value => Some(Analysis::Value),
            Wanted::Memory => Some(Analysis::Memory),
            Wanted::None => None,
        };
        Ok(Tool { transport, format, tune, cache, dependences, timeout, description })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn refusal(text: &str) -> (usize, String) {
        Config::<IgnoredAny>::parse(text, Path::new("/"), &["tuned"]).unwrap_err()
    }

    #[test]
    fn whole_seconds_and_a_byte_order_mark_are_read() {
        let text = "\u{feff}[schedulers.a]\r\ncommand = ['a']\r\ntimeout-seconds = 3\r\n";
        let config = Config::<IgnoredAny>::parse(text, Path::new("/"), &[]).unwrap();
        assert_eq!(config.tools["a"].timeout.as_secs(), 3);
    }

    #[test]
    fn each_mistake_is_named() {
        for (body, cause) in [
            ("a]\ncomand = ['x']", "unknown field `comand`"),
            ("a]\ncommand = []", "is empty"),
            ("a]\ncommand = 'x -y'", "expected a sequence"),
            ("a]\ntune = true", "either `command` or `url`"),
            ("a]\ncommand = ['x']\nurl = 'http://x'", "either `command` or `url`"),
            ("a]\nurl = 'x:80'", "http://"),
            ("a]\ncommand = ['x']\ntimeout-seconds = nan", "above 0"),
            ("tuned]\ncommand = ['x']", "built-in"),
            ("'a,b']\ncommand = ['x']", "letters"),
        ] {
            let (offset, message) = refusal(&format!("[schedulers.{body}"));
            assert!(offset > 0 && message.contains(cause), "{body}: {message}");
        }
    }
}
