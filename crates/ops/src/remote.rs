//! Asking a running service.

use std::thread;
use std::time::Duration;

use jscop_external::{Endpoint, HttpError, Response, TOKEN_VARIABLE};
use jscop_schema::{OptimizeReply, OptimizeRequest, Problem, from_json};

use crate::Error;

/// Longer than a server's default wait in the queue and limit on a request together.
const TIMEOUT: Duration = Duration::from_secs(90);
/// How often a busy server is asked again, and the longest pause before it.
const RETRIES: usize = 3;
const MAX_PAUSE: Duration = Duration::from_secs(5);

pub(crate) fn endpoint(url: &str) -> Result<Endpoint, Error> {
    Endpoint::new(url, Some(TOKEN_VARIABLE.into())).map_err(|cause| Error::in_request(url, cause))
}

pub(crate) fn optimize(url: &str, request: &OptimizeRequest) -> Result<OptimizeReply, Error> {
    let body = serde_json::to_vec(request).expect("wire types have string keys");
    let reply = post(&endpoint(url)?, &body).map_err(|error| match error {
        HttpError::TimedOut(_) => Error::Unknown(format!("{url}: the server {error}")),
        _ => Error::in_request(url, format!("the server {error}")),
    })?;
    if reply.status == 200 {
        let garbled =
            |invalid| Error::in_request(url, format!("the reply cannot be read: {invalid}"));
        return from_json(&reply.body).map_err(garbled);
    }
    let detail = from_json::<Problem>(&reply.body).map(|problem| format!(": {}", problem.detail));
    let cause = format!("the server answered {}{}", reply.status, detail.unwrap_or_default());
    Err(match reply.status {
        429 | 500.. => Error::Unknown(format!("{url}: {cause}")),
        _ => Error::in_request(url, cause),
    })
}

fn post(endpoint: &Endpoint, body: &[u8]) -> Result<Response, HttpError> {
    let ask = || endpoint.post("/v1/optimize", "application/json", body, TIMEOUT);
    for _ in 0..RETRIES {
        match ask()? {
            Response { status: 429 | 503, retry_after: Some(pause), .. } => {
                thread::sleep(pause.min(MAX_PAUSE));
            }
            reply => return Ok(reply),
        }
    }
    ask()
}
