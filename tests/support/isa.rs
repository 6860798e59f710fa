//! The instruction sets, by the names that `NDPOOL_ISA` takes.

use std::ffi::CStr;

const ALL: [&str; 4] = ["portable", "neon", "avx2", "avx512"];

fn is_present(name: &str) -> bool {
    #[cfg(target_arch = "x86_64")]
    use std::arch::is_x86_feature_detected as has;
    match name {
        "neon" => cfg!(target_arch = "aarch64"),
        #[cfg(target_arch = "x86_64")]
        "avx2" => has!("avx2") && has!("fma") && has!("f16c") && has!("bmi2") && has!("popcnt"),
        #[cfg(target_arch = "x86_64")]
        "avx512" => has!("avx512f") && has!("avx512bw") && has!("avx512dq") && has!("avx512vl"),
        _ => name == "portable",
    }
}

/// Those that the processor has, the narrowest first, and those that it lacks.
pub fn present_and_missing() -> (Vec<&'static str>, Vec<&'static str>) {
    ALL.into_iter().partition(|name| is_present(name))
}

/// The one that the library has chosen in this process.
pub fn in_use() -> &'static str {
    // SAFETY: the name is a static C string.
    unsafe { CStr::from_ptr(ndpool::ffi::state::ndpool_isa()) }.to_str().unwrap()
}
