//! Finding files. The service's own filter minds letter case, so everything is listed and matched here.

use std::collections::{BTreeSet, HashMap};

use adom_bridge_sdk::{Code, Result};

use super::files::{File, InFolder, InProject, Listing, Project};
use super::{Aps, RATE_LIMITED, tokens};

#[derive(Default)]
pub struct Found {
    /// Newest first.
    pub files: Vec<File>,
    pub hub: String,
    /// What was not searched, and why.
    pub gaps: Vec<String>,
}

impl Aps {
    /// An empty `query` fits every file.
    pub fn search(&self, place: &InFolder, query: &str, max_projects: usize) -> Result<Found> {
        let (hub, projects) = self.projects(&place.project)?;
        let (mut found, mut files) = (Found { hub, ..Found::default() }, HashMap::new());
        let mut searched = 0;
        for project in projects.iter().take(max_projects) {
            searched += 1;
            match self.search_project(project, place, query, &mut files) {
                Ok(()) => {}
                Err(why)
                    if [tokens::SIGNED_OUT, Code::CANCELLED].contains(&why.code)
                        || projects.len() == 1 && why.code == Code::NOT_FOUND =>
                {
                    return Err(why);
                }
                Err(why) => {
                    found.gaps.push(format!("{}: {}", project.name, why.message));
                    if why.code == RATE_LIMITED {
                        break;
                    }
                }
            }
        }
        let InProject { hub_id, project_name, project_id } = &place.project;
        if [hub_id, project_name, project_id].iter().all(|given| given.is_none()) {
            let others = self.hubs()?.into_iter().filter(|other| other.id != found.hub);
            found.gaps.extend(others.map(|other| {
                format!("The hub {} was not searched; give its hubId, {}.", other.name, other.id)
            }));
        }
        if searched < projects.len() {
            found.gaps.push(format!(
                "{} of {} projects were not searched; name one, or raise maxProjects.",
                projects.len() - searched,
                projects.len()
            ));
        }
        found.files = files.into_values().collect();
        found
            .files
            .sort_by_cached_key(|file| (std::cmp::Reverse(file.modified()), file.id.clone()));
        Ok(found)
    }

    fn search_project(
        &self,
        project: &Project,
        place: &InFolder,
        query: &str,
        files: &mut HashMap<String, File>,
    ) -> Result<()> {
        let wanted = query.to_lowercase();
        let mut take = |Listing { data, included, .. }| {
            let items: HashMap<_, _> =
                included.iter().map(|item| (item.id.as_str(), item)).collect();
            for version in &data {
                let item = items.get(version.related("item")).copied();
                let file = File { project: Some(project.name.clone()), ..File::new(item, version) };
                if file.name.to_lowercase().contains(&wanted)
                    && !item.is_some_and(|item| item.is_deleted())
                {
                    files.insert(file.id.clone(), file);
                }
            }
        };
        let mut outcome = Ok(());
        for folder in self.folders_at(project, place)? {
            let everything = self.in_project(&project.id, &["folders", &folder.id, "search"]);
            let Err(why) = self.each_page(everything.clone(), &mut take) else { continue };
            if why.fields.get("httpStatus").is_none_or(|status| *status != 400) {
                return Err(why);
            }
            // It lists only so many. Past those, the likeliest spellings are asked for by name.
            for spelling in BTreeSet::from([query.to_owned(), wanted.clone(), query.to_uppercase()])
                .iter()
                .filter(|_| !query.is_empty())
            {
                let mut filtered = everything.clone();
                filtered
                    .query_pairs_mut()
                    .append_pair("filter[attributes.displayName]-contains", spelling);
                self.each_page(filtered, &mut take)?;
            }
            outcome = Err(adom_bridge_sdk::Error::new(
                Code::TOO_LARGE,
                "it has more files than Autodesk lists; give `folderPath`.",
            ));
        }
        outcome
    }
}
