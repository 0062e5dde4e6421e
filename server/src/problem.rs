//! Errors as RFC 9457 problem documents.

use axum::http::{HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};
use jscop_ops::{Error, Input};
use jscop_schema::Problem;
use serde::{Deserialize, Serialize};

pub(crate) const MEDIA_TYPE: &str = "application/problem+json";

/// A request that gets no result.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Refusal {
    status: u16,
    detail: String,
}

impl Refusal {
    pub fn new(status: StatusCode, detail: impl ToString) -> Self {
        Self { status: status.as_u16(), detail: detail.to_string() }
    }

    /// `original` is the JSON pointer of the original in the request.
    pub fn of(error: Error, original: &str) -> Self {
        let detail = match &error {
            Error::Invalid(Input::Original, _) => format!("{original}{error}"),
            Error::Invalid(Input::Candidate, _) => format!("/candidate{error}"),
            _ => error.to_string(),
        };
        Self::new(StatusCode::UNPROCESSABLE_ENTITY, detail)
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        let status = StatusCode::from_u16(self.status).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR);
        let title = status.canonical_reason().unwrap_or_default().into();
        let body =
            jscop_schema::to_json(&Problem { title, status: self.status, detail: self.detail });
        let mut response = (status, [(header::CONTENT_TYPE, MEDIA_TYPE)], body).into_response();
        let (name, value) = match status {
            StatusCode::TOO_MANY_REQUESTS | StatusCode::SERVICE_UNAVAILABLE => {
                (header::RETRY_AFTER, "1")
            }
            StatusCode::UNAUTHORIZED => (header::WWW_AUTHENTICATE, "Bearer"),
            _ => return response,
        };
        response.headers_mut().insert(name, HeaderValue::from_static(value));
        response
    }
}
