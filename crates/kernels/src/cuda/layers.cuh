// The small operations: see layers.rs.

// out[i] = values[rows[i]]. With no `rows`, every row is the first.
KERNEL gather(const float* values, const unsigned* rows, size_t count, unsigned width, float* out) {
    FOR_GRID(at, count * width) {
        out[at] = values[(rows ? size_t(rows[at / width]) * width : 0) + at % width];
    }
}

// out[keys[group]] = the sum of that group's rows of `values`.
KERNEL sum_groups(const float* __restrict__ values, const unsigned* keys, const unsigned* starts,
                  const unsigned* __restrict__ members, size_t groups, unsigned width, float* out) {
    FOR_GRID(at, groups * width) {
        unsigned group = at / width, column = at % width, end = starts[group + 1];
        float sum = 0;
#pragma unroll 16
        for (unsigned member = starts[group]; member < end; member++) {
            sum += values[size_t(members[member]) * width + column];
        }
        out[size_t(keys[group]) * width + column] = sum;
    }
}

KERNEL log_gates(const float* logits, size_t rows, unsigned choices, float* out) {
    FOR_GRID(row, rows) {
        size_t first = row * choices, end = first + choices;
        float top = LOWEST, sum = 0;
        for (size_t at = first; at < end; at++) top = fmaxf(top, logits[at]);
        for (size_t at = first; at < end; at++) sum += expf(logits[at] - top);
        for (size_t at = first; at < end; at++) out[at] = logits[at] - top - logf(sum);
    }
}

KERNEL log_gates_backward(const float* log_gates, const float* d_log_gates, size_t rows, unsigned choices,
                          float* d_logits) {
    FOR_GRID(row, rows) {
        size_t first = row * choices, end = first + choices;
        float sum = 0;
        for (size_t at = first; at < end; at++) sum += d_log_gates[at];
        for (size_t at = first; at < end; at++) d_logits[at] = d_log_gates[at] - expf(log_gates[at]) * sum;
    }
}
