//! What the mapper and the reducer both know.
//!
//! Data flows one way: [`input`] cuts files into blocks of lines, the mapper turns records into
//! keys ([`path`]) and values ([`measure`]), the [`table`] combines and sorts them into [`rows`],
//! and those leave as [`line`]s for the next stage or are [`present`]ed as the result.

#![deny(missing_docs)]

pub mod decimal;
pub mod escape;
pub mod input;
pub mod job;
pub mod line;
pub mod measure;
pub mod output;
pub mod path;
pub mod present;
pub mod rows;
pub mod simd;
pub mod strings;
pub mod system;
pub mod table;
