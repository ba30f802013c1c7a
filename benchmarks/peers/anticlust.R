# Mixes a table of benchmarks/mixed_groups.py with anticlust: Rscript anticlust.R IN.csv GROUPS OUT.csv
library(anticlust)

arguments <- commandArgs(trailingOnly = TRUE)
table <- read.csv(arguments[1])
groups <- as.integer(arguments[2])
set.seed(0)
seconds <- system.time(
  labels <- if (nrow(table) > 10000) {
    fast_anticlustering(kplus_moment_variables(table, T = 2), K = groups, k_neighbours = 20)
  } else {
    kplus_anticlustering(table, K = groups, method = "local-maximum", repetitions = 3)
  }
)
write.csv(data.frame(label = labels, seconds = sum(seconds[1:2])), arguments[3], row.names = FALSE)
