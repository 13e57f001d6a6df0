//! Loopback ports, and HTTP requests to them.

use std::net::TcpStream;
use std::ops::Range;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU16, Ordering};

use serde_json::Value;

use crate::wait::WAIT_TIMEOUT;

/// Where the search for free ports may start. It lies below the ports that the system hands out.
const FIRST_PORT_RANGE: Range<u16> = 12_000..28_000;
const MAX_PORTS_TRIED: usize = 1000;

static NEXT_PORT: LazyLock<AtomicU16> =
    LazyLock::new(|| AtomicU16::new(fastrand::u16(FIRST_PORT_RANGE)));

/// Returns a free port, for a program that cannot pick one itself.
///
/// No port is returned twice, so no other test takes it while the program starts.
pub fn free_port() -> u16 {
    for _ in 0..MAX_PORTS_TRIED {
        let port = NEXT_PORT.fetch_add(1, Ordering::Relaxed);
        // The port is tried by connecting. If it were tried by listening, a child that another
        // thread forks at that moment would keep the port until it has started its program.
        let connection = TcpStream::connect(("127.0.0.1", port));
        if connection.is_err() {
            return port;
        }
    }
    panic!("none of {MAX_PORTS_TRIED} ports is free");
}

/// The response to a request that [`http`] sent.
pub struct HttpResponse {
    /// The status code, such as 200.
    pub status: u16,
    /// The body, or null if the body is not JSON.
    pub json: Value,
}

/// Sends one request to a loopback port: a POST if there is a body, and otherwise a GET.
pub fn http(port: u16, path: &str, headers: &[(&str, &str)], body: Option<&str>) -> HttpResponse {
    let method = if body.is_some() { "POST" } else { "GET" };
    let url = format!("http://127.0.0.1:{port}{path}");
    let mut request = ureq::http::Request::builder().method(method).uri(url);
    for (name, value) in headers {
        request = request.header(*name, *value);
    }
    let request = request.body(body.unwrap_or_default()).unwrap();

    // Each request has its own client, because tests restart servers and count their connections.
    let client = adom_http::loopback_client(Some(WAIT_TIMEOUT));
    let mut response = client.run(request).unwrap();

    let json = response.body_mut().read_json().unwrap_or_default();
    HttpResponse { status: response.status().as_u16(), json }
}
