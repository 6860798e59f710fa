//! Keeps our code in memory when the host unloads it.

/// Pins the shared library or plugin that holds this code, for the life of the process. A program needs no pinning,
/// and there the call fails harmlessly.
#[cfg(unix)]
pub fn keep_loaded() {
    // SAFETY: `dladdr` fills `info` with a name that lives as long as this code, and RTLD_NOLOAD runs nothing new.
    unsafe {
        let mut info: libc::Dl_info = std::mem::zeroed();
        if libc::dladdr(keep_loaded as *const _, &mut info) != 0
            && libc::dlopen(info.dli_fname, libc::RTLD_LAZY | libc::RTLD_NOLOAD | libc::RTLD_NODELETE).is_null()
        {
            // The host must not find our failure in its own next `dlerror`.
            libc::dlerror();
        }
    }
}

/// Pins the DLL that holds this code, for the life of the process.
#[cfg(windows)]
pub fn keep_loaded() {
    use windows_sys::Win32::System::LibraryLoader::{
        GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS, GET_MODULE_HANDLE_EX_FLAG_PIN, GetModuleHandleExW,
    };
    let flags = GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_PIN;
    // SAFETY: with these flags the second argument is any address within a module, and is not read.
    unsafe { GetModuleHandleExW(flags, keep_loaded as *const _, &mut std::ptr::null_mut()) };
}
