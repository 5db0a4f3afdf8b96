//! Runs a job on a cluster: [`hadoop`] and [`spark`] submit it at once, and [`oozie`] writes a workflow.

mod files;

mod client;
mod replacement;

mod tasks;

mod pin;
mod shipment;
mod survey;

mod preflight;

pub mod hadoop;
pub mod oozie;
pub mod spark;
