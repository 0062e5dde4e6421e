//! The HTTP routes.

use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::body::{Body, Bytes, HttpBody};
use axum::extract::State;
use axum::http::StatusCode;
use axum::http::header::CONTENT_TYPE;
use axum::middleware::from_fn_with_state;
use axum::response::IntoResponse;
use axum::routing::{get, post};
use http_body_util::{BodyExt, LengthLimitError, Limited};
use jscop_schema::{Health, to_json};

use crate::guard::{Guard, HEALTH_PATH, guard};
use crate::observe::{CACHE_HEADER, observe};
use crate::operation::{OPERATIONS, Operation};
use crate::problem::Refusal;
use crate::service::Service;
use crate::settings::Mebibytes;
use crate::{VERSION, metrics, openapi, page};

pub(crate) const JSON: &str = "application/json";
pub(crate) const YAML: &str = "application/yaml";
pub(crate) const SCHEDULERS_PATH: &str = "/v1/schedulers";
pub(crate) const METRICS_PATH: &str = "/metrics";
pub(crate) const OPENAPI_PATH: &str = "/openapi.yaml";

/// How long a client may take over the head of its request, and again over the body.
pub(crate) const READ_TIMEOUT: Duration = Duration::from_secs(30);

pub(crate) fn router(service: Arc<Service>, token: Option<&str>) -> Router {
    let fixed = |media_type, text: String| get(([(CONTENT_TYPE, media_type)], Bytes::from(text)));
    let health = Health { status: "ok".into(), version: VERSION.into() };
    let mut router = page::router()
        .route(HEALTH_PATH, fixed(JSON, to_json(&health)))
        .route(SCHEDULERS_PATH, fixed(JSON, to_json(&jscop_ops::schedulers(&service.tools))))
        .route(OPENAPI_PATH, fixed(YAML, openapi()))
        .route(METRICS_PATH, get(report));
    for operation in OPERATIONS.iter() {
        router = router.route(operation.path, post(|state, body| perform(operation, state, body)));
    }
    let refuse = |status, detail: &'static str| move || async move { Refusal::new(status, detail) };
    router
        .fallback(refuse(StatusCode::NOT_FOUND, "there is no such path; see /openapi.yaml"))
        .method_not_allowed_fallback(refuse(StatusCode::METHOD_NOT_ALLOWED, "see the Allow header"))
        .layer(from_fn_with_state(Arc::new(Guard::new(token, &service.settings.hosts)), guard))
        .layer(from_fn_with_state(Arc::clone(&service), observe))
        .with_state(service)
}

async fn report(State(service): State<Arc<Service>>) -> impl IntoResponse {
    ([(CONTENT_TYPE, metrics::MEDIA_TYPE)], service.current_metrics())
}

async fn perform(
    operation: &'static Operation,
    State(service): State<Arc<Service>>,
    body: Body,
) -> Result<impl IntoResponse, Refusal> {
    let body = receive(body, service.settings.body_mib).await?;
    let (reply, lookup) = service.answer(operation, body).await?;
    Ok(([(CONTENT_TYPE, JSON)], [(CACHE_HEADER, lookup)], reply))
}

async fn receive(body: Body, limit: Mebibytes) -> Result<Bytes, Refusal> {
    let too_large = || {
        let detail = format!("the body is larger than the limit of {} MiB", limit.0);
        Refusal::new(StatusCode::PAYLOAD_TOO_LARGE, detail)
    };
    if body.size_hint().lower() > limit.bytes() {
        return Err(too_large());
    }
    let whole = Limited::new(body, limit.bytes() as usize).collect();
    match tokio::time::timeout(READ_TIMEOUT, whole).await {
        Ok(Ok(body)) => Ok(body.to_bytes()),
        Ok(Err(error)) if error.is::<LengthLimitError>() => Err(too_large()),
        Ok(Err(error)) => Err(Refusal::new(StatusCode::BAD_REQUEST, error)),
        Err(_) => Err(Refusal::new(StatusCode::REQUEST_TIMEOUT, "the body did not arrive in time")),
    }
}
