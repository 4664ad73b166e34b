//! Opening a GPU for many small operations.

use candle_core::cuda::WrapErr;
use candle_core::cuda::cudarc::driver::sys::CUmemPool_attribute::CU_MEMPOOL_ATTR_RELEASE_THRESHOLD;
use candle_core::cuda::cudarc::driver::{CudaContext, DriverError, result};
use candle_core::{CudaDevice, Device, Result};

pub fn count() -> std::result::Result<usize, DriverError> {
    CudaContext::device_count().map(|count| count as usize)
}

/// Unlike `Device::new_cuda`, whose stream is another on each thread, this one may be used from any.
pub fn open(number: usize) -> Result<Device> {
    let device = CudaDevice::new_with_stream(number)?;
    // SAFETY: the events order work between streams, and this device has only one.
    unsafe { device.disable_event_tracking() };

    // By default the pool gives freed memory back at every synchronisation, and each step has to get it again.
    let stream = device.cuda_stream();
    if stream.context().has_async_alloc() {
        let mut keep = u64::MAX;
        // SAFETY: the device is open, and this attribute is a `u64`.
        unsafe {
            let pool = result::device::get_default_mem_pool(stream.context().cu_device()).w()?;
            result::mem_pool::set_attribute(pool, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, (&raw mut keep).cast())
                .w()?;
        }
    }
    Ok(Device::Cuda(device))
}
