//! Reaching a relay as in a hosted container: behind nginx with TLS, and through an HTTPS proxy.

use std::net::TcpStream;
use std::path::Path;
use std::process::{Command, Stdio};

use adom_e2e::{
    Agent, Desktop, PendingCall, Process, free_port, read, scratch, stdout_of, system_program,
    wait_until, write, write_large,
};

use crate::support::assert_contains;

/// A server that the test started, and the loopback port on which it listens.
struct Server {
    port: u16,
    _process: Process,
}

impl Server {
    /// Runs `command`, and waits until it listens on `port`.
    fn start(command: &mut Command, port: u16) -> Self {
        let process = Process::spawn(command.stdin(Stdio::null()));
        wait_until("a server to listen", || TcpStream::connect(("127.0.0.1", port)).is_ok());
        Self { port, _process: process }
    }
}

/// Makes a key and a certificate in `folder`. Each of `options` is split at its spaces.
fn create_certificate(folder: &Path, options: &[&str]) {
    let mut openssl = Command::new("openssl");
    openssl.current_dir(folder);
    openssl.args(["req", "-x509", "-nodes", "-days", "2"]);
    openssl.args(["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256"]);
    for option in options {
        openssl.args(option.split(' '));
    }
    stdout_of(&mut openssl);
}

/// Makes an authority, `ca.crt`, and a certificate for loopback that it has signed, `box.crt`.
fn create_certificates(folder: &Path) {
    let authority = ["-subj /CN=test-ca", "-keyout ca.key", "-out ca.crt"];
    create_certificate(folder, &authority);

    let server = [
        "-subj /CN=box",
        "-addext subjectAltName=IP:127.0.0.1",
        "-addext basicConstraints=CA:FALSE",
        "-CA ca.crt",
        "-CAkey ca.key",
        "-keyout box.key",
        "-out box.crt",
    ];
    create_certificate(folder, &server);
}

/// Starts nginx, which serves the relay's link at `/proxy/8765/` and its API at `/proxy/8766/`.
fn start_nginx(folder: &Path, agent: &Agent) -> Server {
    let port = free_port();
    let link_port = agent.link_port();
    let api_port = agent.api_port();
    let root = folder.display();
    let config = format!(
        "daemon off;
        master_process off;
        pid {root}/pid;
        events {{}}
        http {{
            access_log off;
            client_body_temp_path {root}/client_body;
            proxy_temp_path {root}/proxy;
            fastcgi_temp_path {root}/fastcgi;
            uwsgi_temp_path {root}/uwsgi;
            scgi_temp_path {root}/scgi;
            server {{
                listen 127.0.0.1:{port} ssl;
                ssl_certificate {root}/box.crt;
                ssl_certificate_key {root}/box.key;
                proxy_http_version 1.1;
                proxy_set_header Upgrade $http_upgrade;
                proxy_set_header Connection upgrade;
                proxy_set_header Host box.example;
                location /proxy/8765/ {{ proxy_pass http://127.0.0.1:{link_port}/; }}
                location /proxy/8766/ {{ proxy_pass http://127.0.0.1:{api_port}/; }}
            }}
        }}"
    );

    let config_file = write(folder.join("nginx.conf"), config);
    let mut nginx = Command::new(system_program("nginx"));
    nginx.args(["-e", "stderr", "-c"]).arg(config_file);
    Server::start(&mut nginx, port)
}

/// Starts an HTTPS proxy that needs a password, connects only to `target`, and logs to `proxy.log`.
fn start_https_proxy(folder: &Path, target: &Server) -> Server {
    let port = free_port();
    let target_port = target.port;
    let root = folder.display();
    let config = format!(
        "Listen 127.0.0.1\n\
         Port {port}\n\
         ConnectPort {target_port}\n\
         BasicAuth owner sesame\n\
         LogFile \"{root}/proxy.log\"\n"
    );

    let config_file = write(folder.join("tinyproxy.conf"), config);
    let mut tinyproxy = Command::new("tinyproxy");
    tinyproxy.args(["-d", "-c"]).arg(config_file);
    Server::start(&mut tinyproxy, port)
}

#[test]
fn the_link_and_the_api_pass_a_path_prefixed_tls_proxy_and_an_https_proxy() {
    let agent = Agent::with_relay();
    let temp_folder = scratch();
    let folder = temp_folder.path();
    create_certificates(folder);
    let nginx = start_nginx(folder, &agent);
    let https_proxy = start_https_proxy(folder, &nginx);
    let public_address = format!("127.0.0.1:{}", nginx.port);
    let code = agent.code_for(&format!("wss://{public_address}/proxy/8765/"));

    // A desktop that does not know the authority refuses the certificate.
    Desktop::start_paired("distrustful", &code).wait_for_log("certificate");

    let network_settings = [
        ("SSL_CERT_FILE", folder.join("ca.crt").display().to_string()),
        ("HTTPS_PROXY", format!("http://owner:sesame@127.0.0.1:{}", https_proxy.port)),
    ];
    let mut desktop = Desktop::new("laptop");
    desktop.env.extend(network_settings.clone());
    desktop.owner(&["connect", &code]);
    desktop.start(&[]);
    agent.wait_for("laptop");
    assert_contains(&read(folder.join("proxy.log")), &format!("CONNECT {public_address}"));

    // A CLI on a third machine reaches the relay's API in the same way.
    let hash = write_large(&desktop.path("Downloads/file"), 8);
    let remote_agent = Agent::without_relay();
    let mut pull = remote_agent.cli(&["pull_file", r#"{"path":"~/Downloads/file"}"#]);
    pull.envs(network_settings);
    pull.env("ADOM_API", format!("https://{public_address}/proxy/8766/"));
    pull.env("ADOM_AUTH_TOKEN", agent.api_token());
    let pulled = PendingCall::start(&mut pull).finish().ok();
    assert_eq!(pulled["files"][0]["sha256"], hash);
}
