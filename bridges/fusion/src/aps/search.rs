//! Finding files in Autodesk's cloud by part of their name.
//!
//! The service's own filter is case-sensitive, so each project is listed whole and matched here.
//! Only a project that is too large to list falls back on that filter.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap};

use adom_bridge_sdk::{Code, Error, Result};
use ureq::http::StatusCode;
use url::Url;

use super::browse::{FolderArgs, HubProjects};
use super::client::Aps;
use super::errors;
use super::resources::{FileInfo, Listing, Project, Resource};
use crate::names::Named;

/// The outcome of a search.
pub struct SearchResults {
    pub hub_id: String,
    /// The matching files, newest first.
    pub files: Vec<FileInfo>,
    /// A sentence for each thing that was not searched, which says why.
    pub gaps: Vec<String>,
}

/// A search in progress.
struct Search<'a> {
    aps: &'a Aps,
    scope: &'a FolderArgs,
    query: &'a str,
    files_by_id: HashMap<String, FileInfo>,
    gaps: Vec<String>,
}

impl Aps {
    /// Finds the files whose names contain `query` in any letter case. An empty query finds all.
    pub fn search(
        &self,
        scope: &FolderArgs,
        query: &str,
        max_projects: usize,
    ) -> Result<SearchResults> {
        let HubProjects { hub_id, projects } = self.projects(&scope.project)?;
        let mut search =
            Search { aps: self, scope, query, files_by_id: HashMap::new(), gaps: Vec::new() };
        let searched_count = search.search_projects(&projects, max_projects)?;
        let Search { files_by_id, mut gaps, .. } = search;

        // With neither a hub nor a project named, only the first hub was searched.
        let is_scoped = scope.project.hub_id.is_some() || scope.project.names_a_project();
        if !is_scoped {
            for Named { id, name } in self.hubs()? {
                if id != hub_id {
                    gaps.push(format!("The hub {name} was not searched; give its hubId, {id}."));
                }
            }
        }
        if searched_count < projects.len() {
            gaps.push(format!(
                "{} of {} projects were not searched; name one, or raise maxProjects.",
                projects.len() - searched_count,
                projects.len()
            ));
        }

        let mut files: Vec<_> = files_by_id.into_values().collect();
        files.sort_by_cached_key(|file| (Reverse(file.modified_at()), file.id.clone()));
        Ok(SearchResults { hub_id, files, gaps })
    }
}

impl Search<'_> {
    /// Searches up to `max_projects`, and returns how many it tried.
    ///
    /// A project that fails is noted in `gaps`.
    fn search_projects(&mut self, projects: &[Project], max_projects: usize) -> Result<usize> {
        let mut tried = 0;
        for project in projects.iter().take(max_projects) {
            tried += 1;
            let Err(error) = self.search_project(project) else { continue };

            // A lost sign-in or a cancelled call would fail every other project too.
            let ends_call = error.code == Code::APS_NOT_SIGNED_IN || error.code == Code::CANCELLED;
            // One of several projects may well lack the folder, but the only project must have it.
            let is_wrong_path = error.code == Code::NOT_FOUND && projects.len() == 1;
            if ends_call || is_wrong_path {
                return Err(error);
            }
            self.gaps.push(format!("{}: {}", project.name, error.message));
            if error.code == Code::APS_RATE_LIMITED {
                break;
            }
        }
        Ok(tried)
    }

    fn search_project(&mut self, project: &Project) -> Result<()> {
        let mut is_too_large = false;
        for folder in self.aps.matching_folders(project, self.scope)? {
            let url = self
                .aps
                .service
                .project_url(&project.id, &["folders", &folder.id, "search"]);
            match self.collect(project, url.clone()) {
                Ok(()) => {}
                // The service limits how many files it lists, and refuses any page past that limit.
                Err(error) if errors::has_status(&error, StatusCode::BAD_REQUEST) => {
                    self.collect_likely_spellings(project, &url)?;
                    is_too_large = true;
                }
                Err(error) => return Err(error),
            }
        }
        // The files that were found are kept. This error only becomes a sentence in `gaps`.
        if is_too_large {
            let message = "it has more files than Autodesk lists; give `folderPath`.";
            return Err(Error::new(Code::TOO_LARGE, message));
        }
        Ok(())
    }

    /// Uses the service's own filter, once for each likely spelling of the query.
    fn collect_likely_spellings(&mut self, project: &Project, search_url: &Url) -> Result<()> {
        let query = self.query;
        if query.is_empty() {
            return Ok(());
        }
        let spellings =
            BTreeSet::from([query.to_owned(), query.to_lowercase(), query.to_uppercase()]);
        for spelling in spellings {
            let mut url = search_url.clone();
            url.query_pairs_mut()
                .append_pair("filter[attributes.displayName]-contains", &spelling);
            self.collect(project, url)?;
        }
        Ok(())
    }

    /// Keeps the matching files from every page of `url`.
    fn collect(&mut self, project: &Project, url: Url) -> Result<()> {
        let aps = self.aps;
        aps.for_each_page(url, |page| self.collect_page(project, &page))
    }

    /// Keeps the matching files of one page, which lists versions and includes their items.
    fn collect_page(&mut self, project: &Project, page: &Listing) {
        let query = self.query.to_lowercase();
        let items_by_id: HashMap<&str, &Resource> =
            page.included.iter().map(|item| (item.id.as_str(), item)).collect();

        for version in &page.data {
            let mut file = match items_by_id.get(version.item_id()) {
                Some(item) if item.is_deleted() => continue,
                Some(item) => FileInfo::of_item(item, version),
                None => FileInfo::of_version(version),
            };
            if file.name.to_lowercase().contains(&query) {
                file.project = Some(project.name.clone());
                self.files_by_id.insert(file.id.clone(), file);
            }
        }
    }
}
