// One decoding step's distributions, [row, width], a block for each row.

// Turns logits into the logarithms of their gated softmax. Ids past the vocabulary start impossible.
KERNEL gated_log_softmax(float* values, unsigned words, unsigned width, const float* log_gates) {
    values += size_t(blockIdx.x) * width;
    float normaliser = log_sum_exp(words, [=](unsigned word) { return values[word]; });
    float offset = (log_gates ? log_gates[blockIdx.x] : 0) - normaliser;
#pragma unroll 4
    FOR_THREADS(word, width) values[word] = word < words ? values[word] + offset : -INFINITY;
}

// Adds one source. The first position that holds a word adds up all that do.
KERNEL add_copies(PLAN, const unsigned* __restrict__ source, const float* weights, const float* shares,
                  unsigned width, float* log_probs) {
    Attending query(queries[blockIdx.x], starts);
    source += query.first_key;
    FOR_THREADS(position, query.keys) {
        unsigned word = source[position];
        bool is_first = true;
        float copied = 0;
        for (unsigned segment = 0; segment < query.segments; segment++) {
            unsigned end = query.start(segment + 1);
            float sum = 0;
#pragma unroll 8
            for (unsigned key = query.start(segment); key < end; key++) {
                float weight = weights[query.first_weight + key];
                sum += source[key] == word ? weight : 0;
                is_first &= source[key] != word || key >= position;
            }
            copied += sum * shares[query.first_sum + segment];
        }
        float& log_prob = log_probs[size_t(blockIdx.x) * width + word];
        if (is_first && copied != 0) log_prob = logf(expf(log_prob) + copied);
    }
}

// A number that orders candidates: by value, with NaN as infinity, and then the lower id first.
__device__ unsigned long long rank(float value, unsigned word) {
    unsigned bits = __float_as_uint(isnan(value) ? INFINITY : value + 0.f);
    return static_cast<unsigned long long>(bits >> 31 ? ~bits : bits | 1u << 31) << 32 | ~word;
}

// Adds `changes` to `changed_words`, which are distinct in a row, and then takes out the best `k` one by one,
// as pairs of a log-probability and the bits of an id. A change of minus infinity is a ban.
KERNEL best_words(float* log_probs, unsigned width, const unsigned* row_starts, const unsigned* changed_words,
                  const float* changes, unsigned k, float2* best) {
    log_probs += size_t(blockIdx.x) * width;
    unsigned first = row_starts[blockIdx.x];
    FOR_THREADS(at, row_starts[blockIdx.x + 1] - first) log_probs[changed_words[first + at]] += changes[first + at];
    __syncthreads();

    auto best_below = [=](unsigned long long limit) {
        unsigned long long own = 0;
#pragma unroll 8
        FOR_THREADS(word, width) {
            unsigned long long candidate = rank(log_probs[word], word);
            own = candidate < limit ? max(own, candidate) : own;
        }
        return own;
    };
    unsigned long long own = best_below(~0ull);
    for (unsigned place = 0; place < k; place++) {
        if (over_block(own, Max(), 0ull) != own) continue;
        unsigned word = ~unsigned(own);
        best[size_t(blockIdx.x) * k + place] = make_float2(log_probs[word], __uint_as_float(word));
        own = best_below(own);
    }
}
