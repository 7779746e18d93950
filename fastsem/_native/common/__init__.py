"""What every hot loop shares: kernels, jobs, arrays and hashing."""
