methods:
  whitened:
    estimator: my_method.WhitenedKMeans
    sweep: {shrink: [0.1, 0.5, 0.9]}
  pck: {estimator: PCKMeans, label: PCK-means}

experiments:
  whitening:
    title: Whitening by must-links
    datasets: [digits]
    methods: [plain_kmeans, pck, whitened]
    knowledge: {pairs: [300, 3000]}
    sets: 5
    baseline: plain_kmeans
