//! Tests of files that need special tools: full disks, access lists, git and very large files.

mod full_disk;
mod full_state_disk;
mod large_files;
mod metadata;
mod model;
mod old_journal;
mod repository;
mod small_disk;
