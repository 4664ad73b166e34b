//! Compiles the CUDA kernels to PTX, with the builder and the settings that candle uses for its own.

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=build.rs");
    #[cfg(feature = "cuda")]
    cudaforge::KernelBuilder::new()
        .source_files(["src/cuda/kernels.cu"])
        .watch(["src"])
        .args(["-std=c++17", "-O3"])
        .build_ptx()?;
    Ok(())
}
