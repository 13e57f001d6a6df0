//! Marks the calls whose result does not matter to a fuzz target.

/// Accepts any result, including an error. The target only needs the call to have returned.
pub fn accept_any<T>(outcome: T) {
    // This keeps the optimizer from removing the call.
    std::hint::black_box(outcome);
}
