//! Who may use the service.

use std::net::IpAddr;
use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::uri::Authority;
use axum::http::{HeaderName, StatusCode, header};
use axum::middleware::Next;
use axum::response::Response;

use crate::page::is_page;
use crate::problem::Refusal;

/// Open without a token, so that a load balancer can probe it.
pub(crate) const HEALTH_PATH: &str = "/healthz";

pub(crate) struct Guard {
    /// Hashes compare in constant time.
    token: Option<blake3::Hash>,
    hosts: Vec<String>,
}

impl Guard {
    pub fn new(token: Option<&str>, hosts: &[String]) -> Self {
        Self { token: token.map(|token| blake3::hash(token.as_bytes())), hosts: hosts.to_vec() }
    }

    fn admit(&self, request: &Request) -> Result<(), Refusal> {
        let text = |name: HeaderName| {
            request.headers().get(name).map(|value| value.to_str().unwrap_or_default())
        };
        let host = text(header::HOST);
        // A browser names the page's origin in every POST, and a page cannot prevent that.
        if let Some(origin) = text(header::ORIGIN)
            && origin.split_once("://").is_none_or(|(_, authority)| Some(authority) != host)
        {
            return Err(Refusal::new(StatusCode::FORBIDDEN, "pages of other origins are refused"));
        }
        if self.token.is_some()
            && request.uri().path() != HEALTH_PATH
            && !is_page(request.uri().path())
            && text(header::AUTHORIZATION).and_then(bearer_hash) != self.token
        {
            let detail = "the bearer token is missing or wrong";
            return Err(Refusal::new(StatusCode::UNAUTHORIZED, detail));
        }
        if self.token.is_none() && host.is_some_and(|host| !self.is_own_name(host)) {
            let detail = "the Host header is not localhost, an IP address or one of `hosts`";
            return Err(Refusal::new(StatusCode::FORBIDDEN, detail));
        }
        Ok(())
    }

    /// A page that rebinds its DNS name to this machine still has to send that name.
    fn is_own_name(&self, host: &str) -> bool {
        let Ok(authority) = host.parse::<Authority>() else { return false };
        let name = authority.host();
        let mut known = self.hosts.iter().map(String::as_str).chain(["localhost"]);
        name.trim_matches(['[', ']']).parse::<IpAddr>().is_ok()
            || known.any(|known| known.eq_ignore_ascii_case(name))
    }
}

fn bearer_hash(credentials: &str) -> Option<blake3::Hash> {
    let (scheme, token) = credentials.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then(|| blake3::hash(token.trim().as_bytes()))
}

pub(crate) async fn guard(
    State(guard): State<Arc<Guard>>,
    request: Request,
    next: Next,
) -> Result<Response, Refusal> {
    guard.admit(&request)?;
    Ok(next.run(request).await)
}
