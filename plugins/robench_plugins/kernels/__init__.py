"""The compiled helpers that several methods share. numba is slow to import, so methods import these on first use."""

from robench import compiled

kernel = compiled(error_model="numpy")
parallel_kernel = compiled(error_model="numpy", parallel=True)
inlined = compiled(forceinline=True, error_model="numpy", _nrt=False)  # no reference counts on its arrays
