# Figures 5.9 to 5.11, which show set 0, and four more sets for the ledger: make part PART=cluster_groups
only: [cluster_groups]
