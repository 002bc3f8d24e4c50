//! A snapshot of one cluster's Kubernetes objects.

use std::sync::Arc;

use crate::{
    k8s::{Kind, Object},
    names,
};

#[derive(Clone, Default)]
pub(crate) struct Objects(pub Vec<Arc<Object>>);

impl Objects {
    pub fn matching(&self, wanted: impl Fn(&Object) -> bool) -> Vec<&Object> {
        self.0.iter().map(Arc::as_ref).filter(|object| wanted(object)).collect()
    }

    pub fn cluster(&self) -> Option<&Object> {
        self.matching(|object| object.kind == Kind::Cluster).pop()
    }

    /// The network owner.
    pub fn owner(&self) -> Option<&Arc<Object>> {
        self.0.iter().find(|object| matches!(object.kind, Kind::AWSCluster | Kind::AWSManagedControlPlane))
    }

    pub fn any_deleting(&self) -> bool {
        self.0.iter().any(|object| object.is_deleting())
    }

    /// Whether `object` is paused, by its own annotation or by its Cluster.
    pub fn pauses(&self, object: &Object) -> bool {
        object.annotation(names::PAUSED).is_some()
            || self.cluster().is_some_and(|cluster| cluster["spec"]["paused"] == true)
    }
}
