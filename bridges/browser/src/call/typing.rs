//! Typing wherever a page's focus is, and remembering what lands in a password field.

use adom_bridge_sdk::Result;
use adom_log::LogError;

use super::tab_call::TabCall;
use crate::page::Keystroke;

impl TabCall {
    /// Inserts text at the caret.
    pub async fn type_text(&self, text: &str) -> Result<()> {
        let Some(earlier_text) = self.focused_password().await else {
            return self.tab.insert_text(text).await;
        };
        // The page may move the focus as soon as it has the text, so this cannot wait.
        let expected = format!("{earlier_text}{text}");
        self.browser().secrets.typed.remember_so_far(&expected);
        self.tab.insert_text(text).await?;
        self.remember_focused_password().await;
        Ok(())
    }

    /// Presses keys in turn. A field is read before any key that could leave it.
    pub async fn type_keys(&self, keystrokes: &[Keystroke]) -> Result<()> {
        let mut rest = keystrokes;
        while let Some(first_edit) = rest.iter().position(Keystroke::may_edit_field) {
            let edit_count = rest[first_edit..]
                .iter()
                .take_while(|key| !key.may_leave_field())
                .count();
            let (now, later) = rest.split_at(first_edit + edit_count);
            self.tab.press_keys(now).await?;
            if self.has_stopped_taking_keys() {
                return Ok(());
            }
            self.remember_focused_password().await;
            rest = later;
        }
        if rest.is_empty() {
            return Ok(());
        }
        self.tab.press_keys(rest).await
    }

    fn has_stopped_taking_keys(&self) -> bool {
        let state = self.tab.state.borrow();
        state.is_closed || state.dialog.is_some()
    }

    async fn remember_focused_password(&self) {
        if let Some(password) = self.focused_password().await {
            self.browser().secrets.typed.remember_so_far(&password);
        }
    }

    /// Reading fails if typing has opened a dialog or left the page, which does not fail the call.
    async fn focused_password(&self) -> Option<String> {
        let password = self.tab.focused_password().await;
        password.or_debug("cannot read the focused field").flatten()
    }
}
