//! One line of the log, and one count, for each request.

use std::sync::Arc;
use std::time::Instant;

use axum::extract::{MatchedPath, Request, State};
use axum::middleware::Next;
use axum::response::Response;

use crate::service::Service;

pub(crate) const CACHE_HEADER: &str = "x-cache";
/// nginx's number for a client that went away before its answer.
const CLIENT_GONE: u16 = 499;

/// Written when dropped, so also for a request that is abandoned.
/// It holds the route and not the URL, because nothing that a client wrote may be logged.
struct Entry<'a> {
    service: &'a Service,
    route: Option<MatchedPath>,
    start: Instant,
    status: u16,
    cached: bool,
}

impl Drop for Entry<'_> {
    fn drop(&mut self) {
        let route = self.route.as_ref().map_or("other", MatchedPath::as_str);
        let (status, cached, duration) = (self.status, self.cached, self.start.elapsed());
        self.service.metrics().request(route, &status.to_string(), duration);
        let milliseconds = duration.as_micros() as f64 / 1e3;
        tracing::info!(route, status, cached, milliseconds, "request");
    }
}

pub(crate) async fn observe(
    State(service): State<Arc<Service>>,
    request: Request,
    next: Next,
) -> Response {
    let route = request.extensions().get().cloned();
    let mut entry = Entry {
        service: &service,
        route,
        start: Instant::now(),
        status: CLIENT_GONE,
        cached: false,
    };
    let response = next.run(request).await;
    entry.status = response.status().as_u16();
    entry.cached = response.headers().get(CACHE_HEADER).is_some_and(|value| value == "hit");
    response
}
