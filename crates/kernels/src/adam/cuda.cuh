// Adam over all parameters at once: a row of the grid for each.

struct Slot {
    float *parameter, *mean, *square;
    const float* gradient;
    size_t len;
};

// sums[slot, block]
KERNEL squared_norms(const Slot* slots, float* sums) {
    Slot slot = slots[blockIdx.y];
    float sum = 0;
#pragma unroll 4
    FOR_GRID(at, slot.len) sum += slot.gradient[at] * slot.gradient[at];
    sum = over_block(sum, Sum(), 0.f);
    if (threadIdx.x == 0) sums[blockIdx.y * gridDim.x + blockIdx.x] = sum;
}

// A moment's `gain` is one minus its decay.
KERNEL adam(const Slot* slots, float clip, float mean_gain, float square_gain, float step_size,
            float square_correction, float epsilon) {
    Slot slot = slots[blockIdx.y];
    FOR_GRID(at, slot.len) {
        float gradient = slot.gradient[at] * clip, parameter = slot.parameter[at];
        float mean = slot.mean[at], square = slot.square[at];
        slot.mean[at] = mean += mean_gain * (gradient - mean);
        slot.square[at] = square += square_gain * (gradient * gradient - square);
        slot.parameter[at] = parameter - step_size * mean / (sqrtf(square * square_correction) + epsilon);
    }
}
