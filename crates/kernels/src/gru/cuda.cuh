// The GRU: a block takes one sequence in one direction through all its steps, and a thread owns one unit.
// The grid is [sequence, direction].

// A vector times a matrix. Threads that have no column of their own split the rows.
struct Product {
    const float* __restrict__ matrix;
    unsigned rows, columns, splits;
    float* partial;

    __device__ Product(const float* matrix, unsigned rows, unsigned columns, float* partial)
        : matrix(matrix), rows(rows), columns(columns), splits(min(max(blockDim.x / columns, 1u), 8u)),
          partial(partial) {}

    __device__ void compute(const float* vector) {
        __syncthreads();
        FOR_THREADS(at, splits * columns) {
            unsigned split = at / columns, each = (rows + splits - 1) / splits, end = min(rows, (split + 1) * each);
            float sum = 0;
#pragma unroll 16
            for (unsigned row = split * each; row < end; row++) {
                sum += vector[row] * __ldg(&matrix[row * columns + at % columns]);
            }
            partial[at] = sum;
        }
        __syncthreads();
    }

    __device__ float operator[](unsigned column) const {
        float sum = 0;
        for (unsigned split = 0; split < splits; split++) sum += partial[split * columns + column];
        return sum;
    }
};

// The rows of one step: among all tokens' directions, and among all directions' tokens.
struct Place {
    size_t token, by_token, by_direction;

    __device__ Place(const unsigned* starts, unsigned step) {
        token = blockIdx.y ? starts[blockIdx.x + 1] - 1 - step : starts[blockIdx.x] + step;
        by_token = token * gridDim.y + blockIdx.y;
        by_direction = size_t(blockIdx.y) * starts[gridDim.x] + token;
    }
};

__device__ float sigmoid(float x) { return 1 / (1 + expf(-x)); }

// With `records`, it keeps each step's gates there, and in `previous` the state before it and a one.
KERNEL __launch_bounds__(MOST_THREADS)
gru(const float* inputs, const unsigned* words, const unsigned* starts, const float* recurrent, const float* initial,
    unsigned hidden, float* states, float4* records, float* previous, unsigned previous_stride) {
    __shared__ float vector[MOST_THREADS + 1], partial[3 * MOST_THREADS];
    Product from_state(recurrent + blockIdx.y * (hidden + 1) * 3 * hidden, hidden + 1, 3 * hidden, partial);
    unsigned unit = threadIdx.x, steps = starts[blockIdx.x + 1] - starts[blockIdx.x];
    bool owner = unit < hidden;
    float state = 0;
    if (owner) vector[unit] = state = initial[(size_t(blockIdx.x) * gridDim.y + blockIdx.y) * hidden + unit];
    if (unit == 0) vector[hidden] = 1;

    for (unsigned step = 0; step < steps; step++) {
        Place place(starts, step);
        // Fetched first, to arrive during the product.
        const float* input = inputs + (size_t(words[place.token]) * gridDim.y + blockIdx.y) * 3 * hidden + unit;
        float3 from_input = owner ? make_float3(input[0], input[hidden], input[2 * hidden]) : float3{};
        from_state.compute(vector);
        if (!owner) continue;

        float reset = sigmoid(from_input.x + from_state[unit]);
        float update = sigmoid(from_input.y + from_state[hidden + unit]);
        float share = from_state[2 * hidden + unit], fresh = tanhf(from_input.z + reset * share);
        if (records) {
            records[place.by_direction * hidden + unit] = make_float4(reset, update, share, fresh);
            previous[place.by_direction * previous_stride + unit] = state;
            if (unit == 0) previous[place.by_direction * previous_stride + hidden] = 1;
        }
        state = fresh + update * (state - fresh);
        vector[unit] = states[place.by_token * hidden + unit] = state;
    }
}

// `transposed` is the recurrent weights without their bias, [direction, 3 x hidden, hidden]. It writes the
// gradients of each step's two projections.
KERNEL __launch_bounds__(MOST_THREADS)
gru_backward(const unsigned* starts, const float* transposed, const float4* records, const float* previous,
             unsigned previous_stride, const float* d_states, unsigned hidden, float* d_from_input,
             float* d_from_state, float* d_initial) {
    __shared__ float vector[3 * MOST_THREADS], partial[MOST_THREADS];
    Product through_weights(transposed + blockIdx.y * 3 * hidden * hidden, 3 * hidden, hidden, partial);
    unsigned unit = threadIdx.x;
    bool owner = unit < hidden;
    float d_state = 0;

    for (unsigned step = starts[blockIdx.x + 1] - starts[blockIdx.x]; step-- > 0;) {
        if (owner) {
            Place place(starts, step);
            auto [reset, update, share, fresh] = records[place.by_direction * hidden + unit];
            float before = previous[place.by_direction * previous_stride + unit];
            d_state += d_states[place.by_token * hidden + unit];
            float d_replaced = d_state * (1 - update), d_fresh = d_replaced * (1 - fresh * fresh);
            float d_share = d_fresh * reset;
            float gates[3] = {d_share * share * (1 - reset), d_replaced * update * (before - fresh), d_share};
            for (unsigned gate = 0; gate < 3; gate++) {
                vector[gate * hidden + unit] = gates[gate];
                d_from_state[(place.by_direction * 3 + gate) * hidden + unit] = gates[gate];
                d_from_input[(place.by_token * 3 + gate) * hidden + unit] = gate == 2 ? d_fresh : gates[gate];
            }
            d_state *= update;
        }
        through_weights.compute(vector);
        if (owner) d_state += through_weights[unit];
    }
    if (owner) d_initial[(size_t(blockIdx.x) * gridDim.y + blockIdx.y) * hidden + unit] = d_state;
}
