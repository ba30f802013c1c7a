"""Training dense layers on a CPU with kernels that skip zeros. Importing its modules loads numba."""
