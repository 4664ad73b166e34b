// Every kernel, as one module. Each lies beside the Rust that launches it.

#include "reduce.cuh"

#include "../adam/cuda.cuh"
#include "../attention/cuda.cuh"
#include "../gru/cuda.cuh"
#include "../next_word/cuda.cuh"
#include "../output/cuda.cuh"
#include "layers.cuh"
