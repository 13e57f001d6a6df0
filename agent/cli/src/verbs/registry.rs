//! The list of the CLI's own verbs, and looking up any verb by its name.

use std::sync::LazyLock;

use adom_protocol::VerbSpec;
use adom_relay::verbs::is_relay_verb;

use super::local_verb::LocalVerb;
use super::{
    doctor, help, install, janitor, project_watch, setup_desktop, sync_skills, tunnel, watch,
};
use crate::catalog::{self, Catalog};

/// Help lists them in this order.
static CLI_VERBS: [LocalVerb; 13] = [
    setup_desktop::SETUP_DESKTOP,
    setup_desktop::REGISTER_CONTAINER,
    help::COMMANDS,
    help::HELP,
    help::TIMEOUTS,
    janitor::JANITOR,
    tunnel::TUNNEL,
    project_watch::SET_PROJECT_WATCH,
    project_watch::TRIGGER_PROJECT_WATCH,
    install::INSTALL,
    doctor::DOCTOR,
    sync_skills::SYNC_SKILLS,
    watch::WATCH,
];

/// Every verb that this CLI knows of. Building the list takes milliseconds, so ordinary calls avoid
/// using it.
pub static CATALOG: LazyLock<Catalog> = LazyLock::new(|| {
    let cli_specs = CLI_VERBS.iter().map(|verb| (verb.spec)()).collect();
    Catalog::new(cli_specs)
});

pub fn find_cli_verb(name: &str) -> Option<&'static LocalVerb> {
    CLI_VERBS.iter().find(|verb| verb.names.contains(&name))
}

/// Says whether the CLI or the relay answers a verb.
pub fn is_local(name: &str) -> bool {
    find_cli_verb(name).is_some() || is_relay_verb(name)
}

/// Returns the description of one verb, without building the whole [`CATALOG`].
pub fn find_spec(name: &str) -> Option<VerbSpec> {
    if let Some(verb) = find_cli_verb(name) {
        return Some((verb.spec)());
    }
    if is_relay_verb(name) {
        return adom_relay::verbs::specs()
            .into_iter()
            .find(|spec| spec.answers_to(name));
    }
    catalog::desktop_verb(name)
}

#[cfg(test)]
mod tests {
    use serde_json::Value;

    use super::*;

    /// Adds the path of each field in `schema` that has no description, at any depth.
    fn find_undescribed(path: &str, schema: &Value, found: &mut Vec<String>) {
        if schema["description"].is_null() {
            found.push(path.to_owned());
        }
        // An object has its fields in its own schema, and a list has them in that of its items.
        for holder in [schema, &schema["items"]] {
            let Some(properties) = holder["properties"].as_object() else { continue };
            for (name, property) in properties {
                find_undescribed(&format!("{path}.{name}"), property, found);
            }
        }
    }

    #[test]
    fn each_verbs_names_are_those_of_its_spec() {
        for verb in &CLI_VERBS {
            let spec = (verb.spec)();
            let mut names = vec![spec.name];
            names.extend(spec.aliases);
            assert_eq!(verb.names, names);
        }
    }

    #[test]
    fn every_argument_and_result_field_of_a_local_verb_is_described() {
        let mut undescribed = Vec::new();
        for spec in CATALOG.local_verbs() {
            for field in spec.args.iter().chain(&spec.returns) {
                let path = format!("{}.{}", spec.name, field.name);
                find_undescribed(&path, &field.schema, &mut undescribed);
            }
        }
        for arg in adom_protocol::args::COMMON.iter() {
            find_undescribed(&arg.name, &arg.schema, &mut undescribed);
        }

        assert!(undescribed.is_empty(), "{undescribed:?}");
    }
}
