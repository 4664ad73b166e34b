// Additive attention. A block serves one query or, where a key's gradient is summed, part of one segment.

struct Query {
    unsigned first_segment, segments, first_weight, first_sum;
};

struct Segment {
    unsigned first_query, queries;
};

// The three tables that cuda.rs uploads.
#define PLAN const Query *queries, const Segment *segments, const unsigned *starts

// Where one query's keys, weights and sums lie. Keys and segments are counted from the query's first.
struct Attending : Query {
    const unsigned* starts;
    unsigned first_key, keys;

    __device__ Attending(Query query, const unsigned* all_starts)
        : Query(query), starts(all_starts + first_segment), first_key(starts[0]), keys(start(segments)) {}

    __device__ unsigned start(unsigned segment) const { return starts[segment] - first_key; }
    __device__ unsigned len(unsigned segment) const { return starts[segment + 1] - starts[segment]; }
};

KERNEL attention_weights(PLAN, const float* keys, const float* query_rows, const float* score, unsigned hidden,
                         float* weights) {
    Attending query(queries[blockIdx.x], starts);
    const float* query_row = query_rows + size_t(blockIdx.x) * hidden;
    weights += query.first_weight;
    FOR_WARPS(key, query.keys) {
        const float* key_row = keys + size_t(query.first_key + key) * hidden;
        float sum = 0;
#pragma unroll 4
        FOR_LANES(unit, hidden) sum += score[unit] * tanhf(key_row[unit] + query_row[unit]);
        sum = over_warp(sum, Sum());
        if (LANE == 0) weights[key] = sum;
    }
    __syncthreads();
    FOR_WARPS(segment, query.segments) {
        float *own = weights + query.start(segment), top = LOWEST, sum = 0;
        FOR_LANES(key, query.len(segment)) top = fmaxf(top, own[key]);
        top = over_warp(top, Max());
        FOR_LANES(key, query.len(segment)) sum += own[key] = expf(own[key] - top);
        sum = over_warp(sum, Sum());
        FOR_LANES(key, query.len(segment)) own[key] /= sum;
    }
}

// Also leaves the gradient from before the softmax in `d_energies`, and each query's share of the score's.
KERNEL attention_queries_backward(PLAN, const float* keys, const float* query_rows, const float* score,
                                  unsigned hidden, const float* weights, const float* d_weights, float* d_energies,
                                  float* d_queries, float* d_scores) {
    Attending query(queries[blockIdx.x], starts);
    FOR_WARPS(segment, query.segments) {
        unsigned first = query.first_weight + query.start(segment);
        float mean = 0;
        FOR_LANES(key, query.len(segment)) mean += weights[first + key] * d_weights[first + key];
        mean = over_warp(mean, Sum());
        FOR_LANES(key, query.len(segment)) d_energies[first + key] = weights[first + key] * (d_weights[first + key] - mean);
    }
    __syncthreads();
    FOR_THREADS(unit, hidden) {
        size_t at = size_t(blockIdx.x) * hidden + unit;
        float own = query_rows[at], d_query = 0, d_score = 0;
#pragma unroll 8
        for (unsigned key = 0; key < query.keys; key++) {
            float activation = tanhf(keys[size_t(query.first_key + key) * hidden + unit] + own);
            float d_energy = d_energies[query.first_weight + key];
            d_query += d_energy * (1 - activation * activation);
            d_score += d_energy * activation;
        }
        d_queries[at] = d_query * score[unit];
        d_scores[at] = d_score;
    }
}

// For each value of one segment's keys, the sum of term(query, weight, span, at, column) over its queries.
// The grid is [segment, slice].
template <typename Term> __device__ void sum_over_queries(PLAN, unsigned width, float* out, Term term) {
    Segment segment = segments[blockIdx.x];
    unsigned first_key = starts[blockIdx.x], values = (starts[blockIdx.x + 1] - first_key) * width;
    // The queries of a group lie evenly among the weights and the sums.
    Attending first(segment.queries ? queries[segment.first_query] : Query{}, starts);
    for (unsigned value = blockIdx.y * blockDim.x + threadIdx.x; value < values; value += gridDim.y * blockDim.x) {
        unsigned weight = first.first_weight + first_key + value / width - first.first_key;
        unsigned span = first.first_sum + blockIdx.x - first.first_segment;
        size_t at = size_t(first_key) * width + value;
        float sum = 0;
#pragma unroll 4
        for (unsigned query = 0; query < segment.queries; query++) {
            sum += term(segment.first_query + query, weight + query * first.keys, span + query * first.segments, at,
                        value % width);
        }
        out[at] = sum;
    }
}

KERNEL attention_keys_backward(PLAN, const float* keys, const float* query_rows, const float* score, unsigned hidden,
                               const float* d_energies, float* d_keys) {
    auto term = [=](size_t query, unsigned weight, size_t, size_t at, unsigned unit) {
        float activation = tanhf(keys[at] + query_rows[query * hidden + unit]);
        return d_energies[weight] * score[unit] * (1 - activation * activation);
    };
    sum_over_queries(queries, segments, starts, hidden, d_keys, term);
}

KERNEL weighted_sums(PLAN, const float* weights, const float* values, unsigned width, float* sums) {
    Attending query(queries[blockIdx.x], starts);
    FOR_THREADS(at, query.segments * width) {
        unsigned end = query.start(at / width + 1);
        float sum = 0;
#pragma unroll 16
        for (unsigned key = query.start(at / width); key < end; key++) {
            sum += weights[query.first_weight + key] * values[size_t(query.first_key + key) * width + at % width];
        }
        sums[size_t(query.first_sum) * width + at] = sum;
    }
}

KERNEL sums_weights_backward(PLAN, const float* values, unsigned width, const float* d_sums, float* d_weights) {
    Attending query(queries[blockIdx.x], starts);
    for (unsigned segment = 0; segment < query.segments; segment++) {
        const float* d_sum = d_sums + size_t(query.first_sum + segment) * width;
        FOR_WARPS(at, query.len(segment)) {
            unsigned key = query.start(segment) + at;
            float sum = 0;
#pragma unroll 8
            FOR_LANES(column, width) sum += d_sum[column] * values[size_t(query.first_key + key) * width + column];
            sum = over_warp(sum, Sum());
            if (LANE == 0) d_weights[query.first_weight + key] = sum;
        }
    }
}

KERNEL sums_values_backward(PLAN, const float* weights, unsigned width, const float* d_sums, float* d_values) {
    auto term = [=](size_t, unsigned weight, size_t span, size_t, unsigned column) {
        return weights[weight] * d_sums[span * width + column];
    };
    sum_over_queries(queries, segments, starts, width, d_values, term);
}
