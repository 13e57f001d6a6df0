//! Recognizing the marks by which designers say that a part is not to be fitted.
//!
//! Some marks, such as `DNP`, can mean nothing else, and `phrases` finds those in any text. Others
//! are ambiguous: `NC` is also a normally closed switch, `NP` a non-polarised capacitor and `NF`
//! nanofarads. `values` counts those only where the other meaning is ruled out. `fields` applies
//! both to a part's other fields.
//!
//! All the word lists here are normalized: in upper case, with no spaces or punctuation.

mod fields;
mod phrases;
mod values;

pub use fields::is_unfitted;
pub use phrases::holds_mark;
pub use values::is_unfitted_value;
