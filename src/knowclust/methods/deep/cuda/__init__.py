"""Training on an NVIDIA GPU: CUDA graphs for whole epochs, and Triton kernels for dense layers in bfloat16."""
