apiVersion: v2
name: capa-teardown
description: Ordered, verified teardown of Cluster API workload clusters on AWS
type: application
version: 0.1.0
appVersion: 0.1.0
keywords: [aws, capa, cluster-api]
