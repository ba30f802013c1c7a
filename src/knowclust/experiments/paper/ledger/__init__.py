"""The ledger: a verdict on each claim of config/claims.yaml, computed from run records."""
