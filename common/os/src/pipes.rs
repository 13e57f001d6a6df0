//! The handles by which a child process on Windows finds the pipes that it has inherited.

/// The numbers of two inherited pipe handles, for passing on a child's command line.
#[derive(Clone, Copy, Debug)]
pub struct PipeHandles {
    /// The handle that the child reads from.
    pub reader: usize,
    /// The handle that the child writes to.
    pub writer: usize,
}
