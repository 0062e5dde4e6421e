//! The page at `/` and the API reference, which the binary carries whole.

use axum::Router;
use axum::body::Bytes;
use axum::http::header::{CONTENT_SECURITY_POLICY, CONTENT_TYPE, X_CONTENT_TYPE_OPTIONS};
use axum::routing::get;
use serde_json::{Map, Value};

use crate::openapi;
use crate::routes::JSON;

const HTML: &str = "text/html; charset=utf-8";
const FOLDER: &str = "/page/";
const REFERENCE_PATH: &str = "/reference";
/// Nothing comes from elsewhere, and no markup that slipped into the page could run.
const POLICY: &str = "default-src 'self'; img-src data:; base-uri 'none'; frame-ancestors 'none'";

macro_rules! files {
    ($folder:literal, $extension:literal: $($name:literal),*) => {
        [$(($name, include_str!(concat!($folder, $name, $extension)))),*]
    };
}

/// Small SCoPs to try things on, by name.
pub const SAMPLES: [(&str, &str); 6] = files!("../../examples/schedulers/samples/", ".jscop":
    "product", "recurrence", "stencil", "triangle", "scalar", "strided");

const MODULES: [(&str, &str); 7] =
    files!("../page/", ".js": "app", "dom", "plot", "reference", "service", "view", "words");

/// These hold no secret, and a browser cannot send a token for them.
pub(crate) fn is_page(path: &str) -> bool {
    ["/", REFERENCE_PATH].contains(&path) || path.starts_with(FOLDER)
}

pub(crate) fn router<State: Clone + Send + Sync + 'static>() -> Router<State> {
    let parsed = |(name, text): (&str, &str)| {
        (name.to_owned(), serde_json::from_str(text).expect("the samples are JSON"))
    };
    let examples: Map<_, Value> = SAMPLES.into_iter().map(parsed).collect();
    let files = [
        ("/".into(), HTML, include_str!("../page/index.html").into()),
        (REFERENCE_PATH.into(), HTML, include_str!("../page/reference.html").into()),
        (format!("{FOLDER}style.css"), "text/css", include_str!("../page/style.css").into()),
        (format!("{FOLDER}examples.json"), JSON, Value::from(examples).to_string()),
        (format!("{FOLDER}openapi.json"), JSON, openapi::document().to_string()),
    ];
    let modules =
        MODULES.map(|(name, text)| (format!("{FOLDER}{name}.js"), "text/javascript", text.into()));
    files.into_iter().chain(modules).fold(Router::new(), |router, (path, media_type, text)| {
        let headers = [
            (CONTENT_TYPE, media_type),
            (CONTENT_SECURITY_POLICY, POLICY),
            (X_CONTENT_TYPE_OPTIONS, "nosniff"),
        ];
        router.route(&path, get((headers, Bytes::from(text))))
    })
}
