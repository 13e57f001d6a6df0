//! Building the daemon's parts, from the bottom up, and handing each the others that it needs.

use std::collections::HashMap;
use std::sync::{Arc, OnceLock, Weak};

use adom_os::Home;
use adom_owner_api::GrantDuration;
use adom_platform::Desktop;
use adom_protocol::bridge::AppProbe;
use adom_protocol::{Result, VerbSpec};

use crate::bridges::{BridgeHost, BridgeInstaller, BridgeSetup, Bundled, Records};
use crate::builtin;
use crate::catalog::VerbCatalog;
use crate::connections::{Connections, LinkContext};
use crate::dispatch::Dispatcher;
use crate::embedding::{Embedding, LaunchOptions};
use crate::parts::Parts;
use crate::services::{ServiceOptions, Services};
use crate::tunnels::{AgentLoopbacks, OwnPorts, Tunnels};
use crate::update::Updater;
use crate::verb::{Registry, Verb};

/// What one run of the daemon is started with.
#[derive(Default)]
pub struct Settings {
    /// What agents call this computer. It wins over the config and the host name.
    pub client_name: Option<String>,
    /// How long every agent may do everything without asking. This grant is for this run only.
    pub shell_approval: Option<GrantDuration>,
    /// The environment variables that make a program use the virtual display, if there is one.
    pub virtual_display_env: Vec<(String, String)>,
    /// Whether to show the tray item, the prompt and the main window.
    pub has_windows: bool,
    /// The bridges that are part of the executable.
    pub bundled_bridges: Vec<Bundled>,
    /// The functions that tell `status` about each bundled bridge's application, by bridge name.
    pub app_probes: HashMap<&'static str, AppProbe>,
    /// What the application that started the daemon, such as Adom Hydrogen, asked for.
    pub launch: LaunchOptions,
}

/// Lists the description of every verb that a daemon with these verbs and bridges would have.
pub fn catalog(verbs: Vec<Verb>, bridges: &[Bundled]) -> Result<Vec<VerbSpec>> {
    // The verbs are only described here, and never run.
    let no_parts = Weak::new();
    let registry = registry_of(no_parts, verbs);
    let mut specs: Vec<_> = registry.specs().cloned().collect();
    for bridge in bridges {
        specs.extend(bridge.full_manifest()?.specs()?);
    }
    Ok(specs)
}

/// Reads the state folder, and builds every part. Nothing is started. It blocks.
pub(crate) fn assemble(
    home: &Home,
    settings: Settings,
    verbs: Vec<Verb>,
    desktop: Desktop,
) -> anyhow::Result<Arc<Parts>> {
    let options = ServiceOptions {
        client_name: settings.client_name,
        virtual_display_env: settings.virtual_display_env,
        has_windows: settings.has_windows,
    };
    let services = Arc::new(Services::open(home, options, desktop)?);
    if let Some(duration) = settings.shell_approval {
        services.gate.grants.set_launch_grant(duration);
    }
    let bridge_setup = BridgeSetup {
        bundled: settings.bundled_bridges,
        app_probes: settings.app_probes,
        records: Records::open(home)?,
        direct_port: Arc::new(OnceLock::new()),
    };

    // The built-in verbs need the parts, and the parts need the registry of verbs. So the verbs get
    // a weak reference, which can be made before the parts exist.
    Ok(Arc::new_cyclic(|parts| {
        let registry = Arc::new(registry_of(parts.clone(), verbs));
        build_parts(services, registry, bridge_setup, settings.launch)
    }))
}

fn registry_of(parts: Weak<Parts>, other_verbs: Vec<Verb>) -> Registry {
    let mut verbs = builtin::verbs(parts);
    verbs.extend(other_verbs);
    Registry::new(verbs)
}

fn build_parts(
    services: Arc<Services>,
    registry: Arc<Registry>,
    bridge_setup: BridgeSetup,
    launch: LaunchOptions,
) -> Parts {
    let gate = &services.gate;
    let direct_port = bridge_setup.direct_port.clone();

    let bridges = Arc::new(BridgeHost::new(bridge_setup, &services, registry.clone()));
    let bridge_installer = Arc::new(BridgeInstaller::new(bridges.clone(), gate.clone()));
    let catalog = Arc::new(VerbCatalog { registry, bridges: bridges.clone() });
    let dispatcher = Arc::new(Dispatcher::new(services.clone(), catalog.clone()));

    let tunnels = Arc::new(Tunnels::default());
    let loopbacks = Arc::new(AgentLoopbacks::new(&tunnels, gate.clone()));
    let own_ports = Arc::new(OwnPorts {
        direct_port: direct_port.clone(),
        tunnels: tunnels.clone(),
        loopbacks: loopbacks.clone(),
        bridges: bridges.clone(),
    });

    let link_context = LinkContext {
        identity: services.identity.clone(),
        dispatcher: dispatcher.clone(),
        tunnels: tunnels.clone(),
        own_ports: own_ports.clone(),
        notifier: services.gui.notifier.clone(),
        changes: services.changes.clone(),
    };
    let connections = Connections::new(
        link_context,
        services.config.clone(),
        gate.clone(),
        services.calls.clone(),
    );

    let embedding = Arc::new(Embedding::new(launch, &services));
    let updater = Arc::new(Updater::new(&services, embedding.clone()));

    Parts {
        services,
        catalog,
        dispatcher,
        bridges,
        bridge_installer,
        connections: Arc::new(connections),
        tunnels,
        loopbacks,
        own_ports,
        embedding,
        updater,
        direct_port,
    }
}
