//! Folders whose access list names only this user.

use std::collections::BTreeSet;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use windows::Win32::Foundation::HLOCAL;
use windows::Win32::Security::Authorization::{
    ConvertStringSecurityDescriptorToSecurityDescriptorW, SDDL_REVISION_1, SE_FILE_OBJECT,
    SetNamedSecurityInfoW,
};
use windows::Win32::Security::{
    DACL_SECURITY_INFORMATION, GetSecurityDescriptorDacl, PROTECTED_DACL_SECURITY_INFORMATION,
    PSECURITY_DESCRIPTOR,
};
use windows::core::{BOOL, HSTRING, Owned};

use super::users::own_user;

/// The folders whose access list this process has set.
///
/// Setting a list visits every file below the folder, so it is done only once in a run.
static RESTRICTED: Mutex<BTreeSet<PathBuf>> = Mutex::new(BTreeSet::new());

/// Creates a folder if it is missing, and closes it and its content to other users.
pub(crate) fn make_private_folder(folder: &Path) -> io::Result<()> {
    let is_new = !folder.exists();
    let mut restricted = RESTRICTED.lock().unwrap_or_else(PoisonError::into_inner);
    std::fs::create_dir_all(folder)?;

    // A folder that was deleted and made again has lost its own list, and can only inherit one.
    let has_own_list = !is_new && restricted.contains(folder);
    let mut folders_above = folder.ancestors().skip(1);
    let inherits_list = folders_above.any(|above| restricted.contains(above));
    if has_own_list || inherits_list {
        return Ok(());
    }

    restrict_to(&own_user()?, folder)?;
    restricted.insert(folder.to_owned());
    Ok(())
}

fn restrict_to(user: &str, folder: &Path) -> windows::core::Result<()> {
    // This access list (D) takes nothing from the parent folder (P). It allows (A) one user full
    // access (FA). Files and subfolders inherit it (OICI).
    let definition = HSTRING::from(format!("D:P(A;OICI;FA;;;{user})"));
    let mut descriptor = PSECURITY_DESCRIPTOR::default();
    // SAFETY: Windows allocates the descriptor, and nothing else frees it.
    let _allocation = unsafe {
        ConvertStringSecurityDescriptorToSecurityDescriptorW(
            &definition,
            SDDL_REVISION_1,
            &raw mut descriptor,
            None,
        )?;
        Owned::new(HLOCAL(descriptor.0))
    };

    let mut list = std::ptr::null_mut();
    let mut is_present = BOOL(0);
    let mut is_default = BOOL(0);
    let path = HSTRING::from(folder);
    let parts = DACL_SECURITY_INFORMATION | PROTECTED_DACL_SECURITY_INFORMATION;
    // SAFETY: the list points into the descriptor, which is freed only when this function returns.
    unsafe {
        GetSecurityDescriptorDacl(descriptor, &mut is_present, &mut list, &mut is_default)?;
        SetNamedSecurityInfoW(&path, SE_FILE_OBJECT, parts, None, None, Some(list), None).ok()
    }
}
