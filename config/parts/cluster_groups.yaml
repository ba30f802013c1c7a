# Figures 5.9 to 5.11: make part PART=cluster_groups
only: [cluster_groups]
