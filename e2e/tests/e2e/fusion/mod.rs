//! The Fusion bridge: on real files, and on stand-ins for Fusion and Autodesk's services.

mod application;
mod aps;
mod boards;
mod corpus;
mod mcp;
mod support;
