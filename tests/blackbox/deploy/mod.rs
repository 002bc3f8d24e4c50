//! The chart and the manifests.

mod chart;
mod generated;
mod install;
mod monitoring;
mod site;
mod uninstall;
mod values;
