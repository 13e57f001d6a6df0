//! The stored grants, which outlast a restart.

use adom_log::LogError;
use adom_protocol::Result;
use rusqlite::{Row, params};

use super::database::Journal;
use crate::permission::Grant;
use crate::support::clock::{from_millis, to_millis};

impl Journal {
    /// Lists the stored grants, expired ones included. A row that cannot be read grants nothing.
    pub fn grants(&self) -> Result<Vec<Grant>> {
        self.read_in_any_format(|db| {
            let mut grants = Vec::new();
            let mut statement = db.prepare("SELECT holder, scope, expires FROM grants")?;
            for grant in statement.query_map([], read_grant)? {
                if let Some(grant) = grant? {
                    grants.push(grant);
                }
            }
            Ok(grants)
        })
    }

    /// Replaces all the stored grants, durably.
    pub fn save_grants(&self, grants: &[Grant]) -> Result<()> {
        self.write_durably(|db| {
            let transaction = db.unchecked_transaction()?;
            db.execute("DELETE FROM grants", [])?;
            for grant in grants {
                let holder = grant.holder.to_string();
                let scope = grant.scope.to_string();
                let expires = grant.expires.map(to_millis);
                db.execute("INSERT INTO grants VALUES (?, ?, ?)", params![holder, scope, expires])?;
            }
            transaction.commit()
        })
    }
}

fn read_grant(row: &Row<'_>) -> rusqlite::Result<Option<Grant>> {
    let holder: String = row.get(0)?;
    let scope: String = row.get(1)?;
    let expires: Option<i64> = row.get(2)?;
    Ok(parse_grant(&holder, &scope, expires))
}

fn parse_grant(holder: &str, scope: &str, expires: Option<i64>) -> Option<Grant> {
    Some(Grant {
        holder: holder.parse().or_warn("a stored grant has an unknown holder")?,
        scope: scope.parse().or_warn("a stored grant has an unknown scope")?,
        expires: expires.map(from_millis),
    })
}
