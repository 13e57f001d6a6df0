//! The commands and jobs that are running, and those that may have left children, so that they can be ended.

use std::collections::VecDeque;
use std::sync::{Arc, Weak};

use adom_daemon::{Cx, Principal};
use adom_protocol::{Caller, Error, Result};
use parking_lot::Mutex;
use tokio::sync::watch;

const MAX_REMEMBERED: usize = 4096;

#[derive(Default)]
pub struct Running {
    listings: Mutex<Vec<Weak<Listing>>>,
    /// Commands that have ended by themselves, latest first.
    ended: Mutex<VecDeque<Whose>>,
}

#[derive(Clone)]
pub struct Whose {
    pub principal: Principal,
    pub caller: Caller,
    pub mark: String,
}

struct Listing {
    whose: Whose,
    kill: watch::Sender<bool>,
}

/// Held by whoever watches over a command, which is listed until this is dropped.
pub struct Tenure {
    running: Arc<Running>,
    listing: Arc<Listing>,
    kill: watch::Receiver<bool>,
}

impl Running {
    pub fn enter(cx: &Cx) -> Tenure {
        let (sender, kill) = watch::channel(false);
        let whose = Whose {
            principal: cx.principal(),
            caller: cx.caller().clone(),
            mark: cx.mark().to_owned(),
        };
        let (running, listing) = (cx.shared::<Self>(), Arc::new(Listing { whose, kill: sender }));
        let mut listings = running.listings.lock();
        listings.retain(|listing| listing.strong_count() > 0);
        listings.push(Arc::downgrade(&listing));
        drop(listings);
        Tenure { running, listing, kill }
    }

    pub fn count(&self, fits: impl Fn(&Whose) -> bool) -> usize {
        self.fitting(fits).len()
    }

    /// Kills the running commands that fit, waits until they are gone, and says how many there were.
    pub async fn kill(&self, fits: impl Fn(&Whose) -> bool) -> usize {
        let doomed = self.fitting(fits);
        for listing in &doomed {
            listing.kill.send_replace(true);
        }
        for listing in &doomed {
            listing.kill.closed().await;
        }
        doomed.len()
    }

    /// Kills what ended commands left in the background, and says how many had left something.
    pub async fn kill_leftovers(&self, fits: impl Fn(&Whose) -> bool) -> Result<usize> {
        let marks = self
            .ended
            .lock()
            .iter()
            .filter(|whose| fits(whose))
            .map(|whose| whose.mark.clone())
            .collect();
        kill_marked(marks, None).await
    }

    fn fitting(&self, fits: impl Fn(&Whose) -> bool) -> Vec<Arc<Listing>> {
        self.listings
            .lock()
            .iter()
            .filter_map(Weak::upgrade)
            .filter(|listing| fits(&listing.whose))
            .collect()
    }
}

impl Tenure {
    pub async fn kill_requested(&mut self) {
        let _ = self.kill.wait_for(|requested| *requested).await;
    }

    /// `leader` is the command's own process, given only while it has not been waited for and so keeps its number.
    pub async fn kill_tree(&self, leader: Option<u32>) -> Result<()> {
        kill_marked(vec![self.listing.whose.mark.clone()], leader)
            .await
            .map(drop)
    }

    /// The command has ended by itself, perhaps leaving children.
    pub fn retire(self) {
        let mut ended = self.running.ended.lock();
        ended.truncate(MAX_REMEMBERED - 1);
        ended.push_front(self.listing.whose.clone());
    }
}

async fn kill_marked(marks: Vec<String>, leader: Option<u32>) -> Result<usize> {
    Ok(tokio::task::spawn_blocking(move || adom_os::processes::kill_marked(&marks, leader))
        .await
        .map_err(Error::internal)??)
}
