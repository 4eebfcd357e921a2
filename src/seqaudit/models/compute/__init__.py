"""What every family computes with: batches, devices, cells, heads and kernels."""
