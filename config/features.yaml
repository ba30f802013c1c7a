# Adds CIFAR-10 to the target `beyond`: --configfile config/features.yaml. Needs pip install '.[features]' in a clone.
# The target `download` then fetches the model too.
# Each image at hand is enlarged to `size` pixels a side, and DINOv2's class token is kept. The data set's other options
# are `precision`, `device` and `model`, a name on the Hugging Face hub or a folder:
#   datasets: {cifar10_dinov2: {options: {model: path/to/folder}}}
# After replacing the weights in a folder, add --forcerun extract_features.
also:
  beyond_features: [cifar10_dinov2]
  beyond_features_pairs: [cifar10_dinov2]
