//! The real Kubernetes control plane, and ways to talk to it.

mod client;
mod control_plane;
mod crds;
mod kind;
mod object;
mod proxy;

pub use client::{ApiError, Kube};
pub use control_plane::ControlPlane;
pub use crds::Crds;
pub use kind::Kind;
pub use object::Object;
pub use proxy::{Proxy, Request, Treatment};
