//! Starting, accepting connections, and draining.

use std::io::{self, Write};
use std::net::TcpListener;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;
use std::{env, net};

use anyhow::{Context, Result, bail};
use axum::Router;
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::server::graceful::GracefulShutdown;
use hyper_util::service::TowerToHyperService;
use jscop_external::{Config, TOKEN_VARIABLE};
use tokio::signal::unix::{SignalKind, signal};

use crate::VERSION;
use crate::routes::{READ_TIMEOUT, router};
use crate::service::Service;
use crate::settings::Settings;

/// Serves until SIGTERM or SIGINT. `listen` overrides the configuration's address.
///
/// The executable must call [`work`](crate::work) when its argument is
/// [`WORKER_SUBCOMMAND`](crate::WORKER_SUBCOMMAND).
pub fn serve(listen: Option<&str>, config: Option<&Path>) -> Result<()> {
    let Config::<Settings> { server: settings, tools } = jscop_ops::load_config(config)?;
    let token = env::var(TOKEN_VARIABLE).unwrap_or_default();
    let token = Some(token.trim()).filter(|token| !token.is_empty());
    let address = listen.unwrap_or(&settings.listen);
    let listener =
        bind(address, token.is_some()).with_context(|| format!("cannot listen on {address}"))?;
    tracing_subscriber::fmt()
        .json()
        .flatten_event(true)
        .with_target(false)
        .with_writer(io::stderr)
        .init();

    let drain_limit = settings.drain_seconds.0;
    let service = Service::new(settings, tools)?;
    let nursery = service.nursery();
    let runtime = tokio::runtime::Runtime::new()?;
    let served = runtime.block_on(accept(listener, router(Arc::new(service), token), drain_limit));
    // This drops the last requests, and the workers with them.
    drop(runtime);
    nursery.children.end_strays();
    served.inspect(|()| tracing::info!("stopped"))
}

fn bind(address: &str, has_token: bool) -> Result<TcpListener> {
    let addresses: Vec<_> = net::ToSocketAddrs::to_socket_addrs(address)
        .context("an address has the form HOST:PORT")?
        .collect();
    if !has_token && !addresses.iter().all(|address| address.ip().is_loopback()) {
        bail!("an address other than loopback needs a bearer token: set {TOKEN_VARIABLE}");
    }
    let listener = TcpListener::bind(addresses.as_slice())?;
    listener.set_nonblocking(true)?;
    Ok(listener)
}

async fn accept(listener: TcpListener, router: Router, drain_limit: Duration) -> Result<()> {
    let (mut terminate, mut interrupt) =
        (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
    let mut stop =
        async || tokio::select! { _ = terminate.recv() => {}, _ = interrupt.recv() => {} };
    let listener = tokio::net::TcpListener::from_std(listener)?;
    let address = listener.local_addr()?;
    writeln!(io::stdout(), "listening on http://{address}")?;
    tracing::info!(%address, version = VERSION, "listening");

    let mut http = http1::Builder::new();
    http.timer(TokioTimer::new()).header_read_timeout(READ_TIMEOUT);
    let connections = GracefulShutdown::new();
    loop {
        match tokio::select! { accepted = listener.accept() => accepted, () = stop() => break } {
            Ok((stream, _)) => {
                let _ = stream.set_nodelay(true);
                let service = TowerToHyperService::new(router.clone());
                tokio::spawn(
                    connections.watch(http.serve_connection(TokioIo::new(stream), service)),
                );
            }
            // Most likely there are no file descriptors left, until some connection ends.
            Err(error) => {
                tracing::warn!(%error, "cannot accept a connection");
                tokio::time::sleep(Duration::from_millis(100)).await;
            }
        }
    }
    drop(listener);
    tracing::info!("draining");
    tokio::select! {
        () = connections.shutdown() => {}
        () = tokio::time::sleep(drain_limit) => tracing::warn!("the drain ran out of time"),
        () = stop() => tracing::warn!("a second signal cut the drain short"),
    }
    Ok(())
}
