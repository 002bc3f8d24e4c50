//! The operator's own `model` and `plan`, built without kube or the AWS SDK, so that checking them takes seconds.
#![cfg(test)]
// The operator uses more of them than these checks do.
#![allow(dead_code, unused_imports)]

#[path = "../../../src/model/mod.rs"]
mod model;
#[path = "../../../src/plan/mod.rs"]
mod plan;

mod check;
mod estate;
mod pass;
mod rules;
mod scene;
