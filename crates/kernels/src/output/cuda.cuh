// One softmax over the logits, a block for each row.

// The same numbers as gumbel.rs draws.
__device__ float gumbel(uint2 seed, unsigned word) {
    auto mix = [](unsigned x) {
        x = (x ^ (x >> 16)) * 0x85ebca6bu;
        x = (x ^ (x >> 13)) * 0xc2b2ae35u;
        return x ^ (x >> 16);
    };
    float uniform = ((mix(mix(word ^ seed.x) ^ seed.y) >> 9) + 0.5f) / (1 << 23);
    return -logf(-logf(uniform));
}

// The noise is drawn from `seeds`, or `given`, or with neither there is none. The picks are sorted by row.
#define SOFTMAX                                                                                             \
    const float *logits, unsigned words, const unsigned *seeds, const float *given, float scale, \
        const unsigned *row_starts, const unsigned *picks, const unsigned *picked_words
#define PERTURBED                                                                                     \
    [=, row = size_t(blockIdx.x)](unsigned word) {                                                    \
        float noise = seeds   ? gumbel(make_uint2(seeds[2 * row], seeds[2 * row + 1]), word)          \
                      : given ? given[row * words + word]                                             \
                              : 0;                                                                    \
        return (logits[row * words + word] + noise) * scale;                                          \
    }

KERNEL softmax_picks(SOFTMAX, float* normalisers, float* values) {
    auto logit = PERTURBED;
    float normaliser = log_sum_exp(words, logit);
    if (threadIdx.x == 0) normalisers[blockIdx.x] = normaliser;
    picks += row_starts[blockIdx.x];
    FOR_THREADS(at, row_starts[blockIdx.x + 1] - row_starts[blockIdx.x]) {
        values[picks[at]] = logit(picked_words[picks[at]]) - normaliser;
    }
}

// Writes `d_logits`, or `adds` to it.
KERNEL softmax_picks_backward(SOFTMAX, const float* normalisers, const float* d_values, bool adds, float* d_logits) {
    auto logit = PERTURBED;
    unsigned count = row_starts[blockIdx.x + 1] - row_starts[blockIdx.x];
    picks += row_starts[blockIdx.x];
    d_logits += size_t(blockIdx.x) * words;

    float spread = 0, normaliser = normalisers[blockIdx.x];
    FOR_THREADS(at, count) spread -= d_values[picks[at]] * scale;
    spread = over_block(spread, Sum(), 0.f);
#pragma unroll 4
    FOR_THREADS(word, words) d_logits[word] = (adds ? d_logits[word] : 0) + spread * expf(logit(word) - normaliser);
    // A word may be picked twice, so it is left to the thread that has just written it.
    for (unsigned at = 0; at < count; at++) {
        unsigned word = picked_words[picks[at]];
        if (word % blockDim.x == threadIdx.x) d_logits[word] += d_values[picks[at]] * scale;
    }
}
