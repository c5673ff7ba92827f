// The kernel that every fixture is built from.
extern "C" __global__ void fill(int *values) { values[threadIdx.x] = 1; }
