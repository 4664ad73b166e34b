// Sums and maxima over a warp or a block. No kernel uses atomics, so every sum has a fixed order.

#define KERNEL extern "C" __global__ void
#define LANE (threadIdx.x % WARP)
#define FOR_LANES(at, end) for (unsigned at = LANE; at < (end); at += WARP)
#define FOR_WARPS(at, end) for (unsigned at = threadIdx.x / WARP; at < (end); at += blockDim.x / WARP)
#define FOR_THREADS(at, end) for (unsigned at = threadIdx.x; at < (end); at += blockDim.x)
#define FOR_GRID(at, end) \
    for (size_t at = size_t(blockIdx.x) * blockDim.x + threadIdx.x; at < (end); at += size_t(gridDim.x) * blockDim.x)

constexpr unsigned WARP = 32;
constexpr unsigned MOST_THREADS = 1024;
constexpr float LOWEST = -3.4e38f;

struct Sum {
    __device__ float operator()(float a, float b) const { return a + b; }
};

struct Max {
    template <typename T> __device__ T operator()(T a, T b) const { return max(a, b); }
};

// Every lane gets the result.
template <typename T, typename Op> __device__ T over_warp(T value, Op op) {
    for (unsigned distance = WARP / 2; distance > 0; distance /= 2) {
        value = op(value, __shfl_xor_sync(~0u, value, distance));
    }
    return value;
}

// Every thread gets the result.
template <typename T, typename Op> __device__ T over_block(T value, Op op, T neutral) {
    __shared__ T warps[MOST_THREADS / WARP];
    value = over_warp(value, op);
    __syncthreads();
    if (LANE == 0) warps[threadIdx.x / WARP] = value;
    __syncthreads();
    return over_warp(LANE < blockDim.x / WARP ? warps[LANE] : neutral, op);
}

// The logarithm of the sum of exp(logit(word)), by a whole block, reading each logit once.
template <typename Logit> __device__ float log_sum_exp(unsigned words, Logit logit) {
    float top = LOWEST, sum = 0;
#pragma unroll 4
    FOR_THREADS(word, words) {
        float value = logit(word), ratio = expf(-fabsf(value - top));
        sum = value > top ? sum * ratio + 1 : sum + ratio;
        top = fmaxf(top, value);
    }
    float highest = over_block(top, Max(), LOWEST);
    return highest + logf(over_block(sum * expf(top - highest), Sum(), 0.f));
}
