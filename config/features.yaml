# Adds CIFAR-10 to the target `beyond`: --configfile config/features.yaml. Needs pip install '.[features]' in a clone.
# The target `download` then fetches the model too.
# For a model in a folder, add: datasets: {cifar10_dinov2: {options: {model: path/to/folder}}}
also:
  beyond_features: [cifar10_dinov2]
  beyond_features_pairs: [cifar10_dinov2]
