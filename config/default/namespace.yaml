apiVersion: v1
kind: Namespace
metadata:
  name: capa-teardown
  labels:
    pod-security.kubernetes.io/enforce: restricted
