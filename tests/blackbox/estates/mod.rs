//! Accounts, shared VPCs, load balancers, stray instances and routes.
