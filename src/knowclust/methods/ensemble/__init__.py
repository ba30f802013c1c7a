"""The parts of PairEnsemble: the answers, the classifiers, the members that use them, and their training."""
