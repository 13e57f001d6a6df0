//! Removing the typed text and the credentials that release 0.1.0 wrote into the journal.
//!
//! This is done once. If it fails, as it may on a full disk, it is tried again at the next start.

use adom_protocol::Reply;
use adom_protocol::secret::MASK;
use rusqlite::{Connection, params};

use crate::conceal::replies;
use crate::conceal::urls::{self, Reader};

/// The name in the table `flags` that says that the work has been done.
const DONE_FLAG: &str = "secrets_removed";

/// The verbs that took secrets. The extension's verbs have the same names after an `n`.
const VERBS: [&str; 14] = [
    "batch",
    "browser_cookies",
    "browser_dialog",
    "browser_fill",
    "browser_input_dispatch",
    "browser_press_key",
    "desktop_clipboard_set",
    "desktop_press_key",
    "desktop_send_keys",
    "desktop_type",
    "desktop_ui_set",
    "fusion_send_key",
    "kicad_send_key",
    "server_add",
];
/// The arguments in which those verbs took them.
const ARGUMENTS: [&str; 6] = ["text", "key", "keys", "set", "authToken", "calls"];
/// The fields in which their replies repeated them.
const RESULTS: [&str; 2] = ["chords", "cookies"];
/// A shorter text is not looked for elsewhere in its call's record.
const MIN_SOUGHT_BYTES: usize = 4;

/// The parts of a call's row that may hold a secret.
#[derive(PartialEq)]
struct Record {
    detail: String,
    reason: Option<String>,
    reply: Option<Reply>,
}

/// Removes the secrets from every call, and from the unused parts of the file.
pub fn remove(db: &Connection) -> rusqlite::Result<()> {
    let is_done = db
        .prepare("SELECT 1 FROM flags WHERE name = ?")?
        .exists([DONE_FLAG])?;
    if is_done {
        return Ok(());
    }

    let mut select_rows = db.prepare("SELECT row FROM calls ORDER BY row")?;
    let rows: Vec<i64> = select_rows
        .query_map([], |row| row.get(0))?
        .collect::<Result<_, _>>()?;
    if !rows.is_empty() {
        let transaction = db.unchecked_transaction()?;
        for row in rows {
            clean_call(db, row)?;
        }
        transaction.commit()?;
        // The old text stays in freed pages and in the write-ahead log until both are rewritten.
        db.execute_batch("VACUUM; PRAGMA wal_checkpoint(TRUNCATE);")?;
    }
    db.execute("INSERT INTO flags VALUES (?)", [DONE_FLAG])?;
    Ok(())
}

fn clean_call(db: &Connection, row: i64) -> rusqlite::Result<()> {
    let select =
        "SELECT verb, detail, reason, json FROM calls LEFT JOIN replies USING (row) WHERE row = ?";
    let (verb, old) = db.prepare_cached(select)?.query_row([row], |found| {
        let json: Option<String> = found.get("json")?;
        let record = Record {
            detail: found.get("detail")?,
            reason: found.get("reason")?,
            // A reply that cannot be read is of no use, and is dropped if its call is rewritten.
            reply: serde_json::from_str(&json.unwrap_or_default()).ok(),
        };
        Ok((found.get::<_, String>("verb")?, record))
    })?;

    let took_secrets = VERBS.contains(&verb.strip_prefix('n').unwrap_or(&verb));
    let new = without_secrets(&old, took_secrets);
    if new == old && !took_secrets {
        return Ok(());
    }

    // A password could be guessed from the fingerprint, which is a hash of all the arguments.
    let update = "UPDATE calls SET detail = ?, reason = ?, fingerprint = '' WHERE row = ?";
    db.prepare_cached(update)?
        .execute(params![new.detail, new.reason, row])?;
    db.prepare_cached("DELETE FROM replies WHERE row = ?")?
        .execute([row])?;
    if let Some(reply) = new.reply
        && let Ok(json) = serde_json::to_string(&reply)
    {
        let insert = "INSERT INTO replies VALUES (?, ?)";
        db.prepare_cached(insert)?.execute(params![row, json])?;
    }
    Ok(())
}

fn without_secrets(old: &Record, took_secrets: bool) -> Record {
    let mut secrets = Vec::new();
    let mut lines = Vec::new();
    // The detail has a line such as `text: "hello"` for each argument.
    for line in old.detail.split('\n') {
        let (name, json) = line.split_once(": ").unwrap_or_default();
        let text: String = serde_json::from_str(json).unwrap_or_default();
        if took_secrets && ARGUMENTS.contains(&name) {
            lines.push(format!("{name}: \"{MASK}\""));
            secrets.push(text.trim().to_owned());
        } else if name == "url"
            && let Some(password) = urls::password_as_typed(&text)
        {
            lines.push(format!("{name}: {:?}", text.replace(password, MASK)));
            secrets.push(password.to_owned());
        } else {
            lines.push(line.to_owned());
        }
    }
    secrets.retain(|secret| secret.len() >= MIN_SOUGHT_BYTES);

    let conceal = |sentence: &String| {
        let mut masked = sentence.clone();
        for secret in &secrets {
            masked = masked.replace(secret, MASK);
        }
        urls::conceal(&masked, Reader::Journal)
    };
    let secret_results = if took_secrets {
        RESULTS.map(String::from).to_vec()
    } else {
        Vec::new()
    };
    let mut reply = old
        .reply
        .as_ref()
        .map(|reply| replies::for_journal(reply, &secret_results));
    if let Some(reply) = &mut reply {
        reply.error = reply.error.as_ref().map(conceal);
    }
    Record {
        detail: urls::conceal(&lines.join("\n"), Reader::Journal),
        reason: old.reason.as_ref().map(conceal),
        reply,
    }
}
