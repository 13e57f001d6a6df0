//! The verbs that work on EAGLE's and Fusion's files directly, on a computer that has no Fusion.

mod images;
mod parts_lists;
mod reading;
mod samples;
