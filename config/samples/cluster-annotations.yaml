# A patch for a Cluster or its network owner. No annotation is required.
#   kubectl patch cluster NAME --type merge --patch-file config/samples/cluster-annotations.yaml
metadata:
  annotations:
    # Report what a teardown would remove, and change nothing.
    teardown.cluster.x-k8s.io/mode: observe
    # Remove nothing before CAPA's finalizer has gone.
    teardown.cluster.x-k8s.io/order: strict
    # Leave these, by kind or by id.
    teardown.cluster.x-k8s.io/keep: load-balancers, vpce-0123456789abcdef0
