//! Making folders and deleting files in Autodesk's cloud.

use adom_bridge_sdk::{Code, Error, Result};

use super::browse::Located;
use super::client::Aps;
use super::requests::Creation;
use super::resources::{FileInfo, Project};

impl Aps {
    /// Makes a folder inside `parent`, and returns its id.
    pub fn create_folder(&self, parent: &Located, name: &str) -> Result<String> {
        let creation = Creation::folder(&parent.project, &parent.id, name);
        Ok(self.create(&parent.project, &creation)?.id)
    }

    /// Deletes a file, and checks that it is gone, because not every kind of hub allows deletion.
    pub fn delete_file(&self, project: &Project, file: &FileInfo) -> Result<()> {
        // A file is deleted by creating a version that marks it as deleted.
        self.create(project, &Creation::deletion(&file.id, &file.name))?;
        match self.item(project, &file.id) {
            Ok(item) if item.is_deleted() => Ok(()),
            Ok(_) => {
                let message = "Autodesk took the request, but the file is still there.";
                Err(Error::new(Code::APS_ERROR, message))
            }
            Err(error) if error.code == Code::NOT_FOUND => Ok(()),
            Err(error) => Err(error),
        }
    }
}
