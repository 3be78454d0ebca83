//! Serves `/metrics`, `/healthz` and `/readyz`.

mod gauges;
mod inventory;
mod teams;

use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use axum::Router;
use axum::extract::State;
use axum::response::IntoResponse;
use axum::routing::get;
use http::{StatusCode, header};
use prometheus_client::encoding::text::{encode_eof, encode_registry};
use tokio::net::TcpListener;

use super::{Context, Error};

const OPEN_METRICS: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

pub async fn listen(address: SocketAddr) -> Result<TcpListener, Error> {
    let listener = match TcpListener::bind(address).await {
        // A node may have IPv6 turned off.
        Err(_) if address.ip() == Ipv6Addr::UNSPECIFIED => {
            TcpListener::bind((Ipv4Addr::UNSPECIFIED, address.port())).await
        }
        result => result,
    };
    let listener = listener.map_err(|cause| Error::Listen(address, cause))?;
    tracing::info!(address = %listener.local_addr()?, "listening");
    Ok(listener)
}

pub async fn serve(listener: TcpListener, context: Arc<Context>) {
    let has_synced = Arc::new(AtomicBool::new(false));
    let router = Router::new()
        .route("/metrics", get(metrics))
        .route("/healthz", get(async || "ok\n"))
        .route(
            "/readyz",
            get(async move |State(context): State<Arc<Context>>| readiness(&context, &has_synced)),
        )
        .with_state(context);
    if let Err(error) = axum::serve(listener, router).await {
        tracing::error!(%error, "the server has stopped");
    }
}

async fn metrics(State(context): State<Arc<Context>>) -> impl IntoResponse {
    let text = tokio::task::block_in_place(|| encode(&context));
    ([(header::CONTENT_TYPE, OPEN_METRICS)], text)
}

/// Encodes every metric in the OpenMetrics text format. This function blocks.
fn encode(context: &Context) -> String {
    let mut text = String::new();
    encode_registry(&mut text, &context.metrics.registry)
        .and_then(|()| encode_registry(&mut text, &gauges::take(context)))
        .and_then(|()| encode_eof(&mut text))
        .expect("a string takes any text");
    text
}

/// Stays ready after the first sync, because an unready Pod is not scraped when it matters most.
fn readiness(context: &Context, has_synced: &AtomicBool) -> (StatusCode, &'static str) {
    let is_synced = context.index().is_ready();
    if has_synced.fetch_or(is_synced, Relaxed) || is_synced {
        (StatusCode::OK, "ok\n")
    } else {
        (StatusCode::SERVICE_UNAVAILABLE, "still reading the cluster; the log names any obstacle\n")
    }
}
