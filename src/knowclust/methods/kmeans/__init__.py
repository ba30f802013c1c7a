"""What the estimators with centres share: the descent, its assignment steps, and what pairs entail."""
