"""What a clustering looks like to its user: the summary, the description of the clusters, and the HTML report."""
