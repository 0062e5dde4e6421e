//! A blocking HTTP client, light enough to be loaded with every compile.

use std::time::Duration;
use std::{env, fmt};

use serde::{Deserialize, Serialize};
use ureq::http::Uri;
use ureq::{Agent, Timeout};

use crate::tool::MAX_OUTPUT_BYTES;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(3);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Endpoint {
    url: String,
    /// The environment variable that holds the bearer token.
    token_variable: Option<String>,
}

pub struct Response {
    pub status: u16,
    pub retry_after: Option<Duration>,
    pub body: Vec<u8>,
}

/// Completes the sentence "The service ...".
#[derive(Debug)]
pub enum HttpError {
    TimedOut(Duration),
    TooLarge,
    Unreachable(String),
}

impl fmt::Display for HttpError {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::TimedOut(limit) => {
                write!(formatter, "did not answer within {} s", limit.as_secs_f64())
            }
            Self::TooLarge => write!(formatter, "sent more than {} MiB", MAX_OUTPUT_BYTES >> 20),
            Self::Unreachable(cause) => write!(formatter, "cannot be reached: {cause}"),
        }
    }
}

impl Endpoint {
    pub fn new(url: &str, token_variable: Option<String>) -> Result<Self, String> {
        match url.parse::<Uri>() {
            Ok(uri) if uri.scheme_str() == Some("http") => {
                Ok(Self { url: url.into(), token_variable })
            }
            _ => Err("the URL must have the form http://HOST:PORT".into()),
        }
    }

    /// `path` is appended to the endpoint's URL.
    pub fn post(
        &self,
        path: &str,
        media_type: &str,
        body: &[u8],
        timeout: Duration,
    ) -> Result<Response, HttpError> {
        // Neither a proxy nor a redirection may lead the token and the SCoP anywhere else.
        let agent: Agent = Agent::config_builder()
            .proxy(None)
            .max_redirects(0)
            .http_status_as_error(false)
            .timeout_connect(Some(CONNECT_TIMEOUT))
            .timeout_global(Some(timeout))
            .build()
            .into();
        let base = if path.is_empty() { &self.url } else { self.url.trim_end_matches('/') };
        let mut request = agent.post(format!("{base}{path}")).content_type(media_type);
        let token = self.token_variable.as_ref().and_then(|name| env::var(name).ok());
        if let Some(token) = token.as_deref().map(str::trim).filter(|token| !token.is_empty()) {
            request = request.header("authorization", format!("Bearer {token}"));
        }
        let exchange = || {
            let mut reply = request.send(body)?;
            let seconds = reply.headers().get("retry-after");
            let seconds = seconds.and_then(|value| value.to_str().ok()?.parse().ok());
            Ok(Response {
                status: reply.status().as_u16(),
                retry_after: seconds.map(Duration::from_secs),
                body: reply
                    .body_mut()
                    .with_config()
                    .limit(MAX_OUTPUT_BYTES as u64)
                    .read_to_vec()?,
            })
        };
        exchange().map_err(|error| match error {
            ureq::Error::Timeout(phase) if phase != Timeout::Connect => {
                HttpError::TimedOut(timeout)
            }
            ureq::Error::BodyExceedsLimit(_) => HttpError::TooLarge,
            ureq::Error::Io(error) => HttpError::Unreachable(error.to_string()),
            other => HttpError::Unreachable(other.to_string()),
        })
    }
}
