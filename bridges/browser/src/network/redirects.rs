//! Keeping other sites from redirecting a request to the agent's loopback.
//!
//! The proxy cannot tell such a request from one that was made directly. So the browser pauses each
//! plain HTTP request, and says which request it was redirected from.

use std::collections::{HashSet, VecDeque};
use std::hash::{BuildHasher, RandomState};

use url::Url;

use super::loopback::is_loopback;
use crate::cdp::fetch::PausedRequest;

const MAX_REMEMBERED_REQUESTS: usize = 5000;
const MAX_REFUSED_PAGES: usize = 100_000;

/// What one browser has asked of the agent's loopback, as far as redirects go.
#[derive(Default)]
pub struct Redirects {
    /// The ids of the latest requests that were allowed, oldest first.
    allowed_ids: VecDeque<String>,
    /// The hashes of the pages to which a redirect was refused. Such a page stays in its tab's
    /// history, from where a reload or any later page could ask for it with no redirect.
    refused_pages: HashSet<u64>,
    hasher: RandomState,
}

impl Redirects {
    /// Says whether an `http://` request may go on to the proxy.
    pub fn allow(&mut self, paused: &PausedRequest) -> bool {
        let Ok(url) = Url::parse(&paused.request.url) else { return false };
        if !is_loopback(&url) {
            return true;
        }
        let page = self.hash_of(&url);
        let is_page = paused.resource_type == "Document";
        if is_page && self.refused_pages.contains(&page) {
            return false;
        }
        if let Some(earlier_id) = &paused.redirected_request_id
            && !self.allowed_ids.contains(earlier_id)
        {
            if is_page && self.refused_pages.len() < MAX_REFUSED_PAGES {
                self.refused_pages.insert(page);
            }
            return false;
        }

        if self.allowed_ids.len() == MAX_REMEMBERED_REQUESTS {
            self.allowed_ids.pop_front();
        }
        self.allowed_ids.push_back(paused.request_id.clone());
        true
    }

    /// Stops refusing a page, because the agent itself has named it.
    pub fn forget_refusal(&mut self, url: &Url) {
        let page = self.hash_of(url);
        self.refused_pages.remove(&page);
    }

    fn hash_of(&self, url: &Url) -> u64 {
        self.hasher.hash_one(&url[..url::Position::AfterQuery])
    }
}
