"""The parts of PairEnsemble: answers, belief propagation, feature spaces, classifiers and their blend."""
