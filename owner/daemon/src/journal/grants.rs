//! Grants, kept across restarts.

use adom_protocol::Result;
use rusqlite::params;

use super::{Journal, from_millis, to_millis};
use crate::gate::Grant;

impl Journal {
    /// A row that cannot be understood grants nothing.
    pub fn grants(&self) -> Result<Vec<Grant>> {
        let rows: Vec<(String, String, Option<i64>)> = self.in_any_format(|db| {
            db.prepare("SELECT holder, scope, expires FROM grants")?
                .query_map([], |row| row.try_into())?
                .collect()
        })?;
        let understood = rows.into_iter().filter_map(|(holder, scope, expires)| {
            Some(Grant {
                holder: holder.parse().ok()?,
                scope: scope.parse().ok()?,
                expires: expires.map(from_millis),
            })
        });
        Ok(understood.collect())
    }

    pub fn save_grants(&self, grants: &[Grant]) -> Result<()> {
        self.durably(|db| {
            let all = db.unchecked_transaction()?;
            db.execute("DELETE FROM grants", [])?;
            for grant in grants {
                let row = params![
                    grant.holder.to_string(),
                    grant.scope.to_string(),
                    grant.expires.map(to_millis)
                ];
                db.execute("INSERT INTO grants VALUES (?, ?, ?)", row)?;
            }
            all.commit()
        })
    }
}
