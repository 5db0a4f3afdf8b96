//! Runs a job on a cluster: [`hadoop`] submits it at once, and [`oozie`] writes a workflow.

mod client;

mod replacement;

mod tasks;

mod pin;
mod shipment;
mod survey;

pub mod hadoop;
pub mod oozie;
