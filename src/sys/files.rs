//! The names of files, and the limit on their size.

use std::ffi::CStr;
use std::path::Path;

use crate::error::Result;

/// A path from C: any bytes on Unix, and UTF-8 on Windows.
pub fn path_of(text: &CStr) -> Result<&Path> {
    #[cfg(unix)]
    let text = <std::ffi::OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(text.to_bytes());
    #[cfg(not(unix))]
    let text = text.to_str().map_err(|_| crate::fault!(Argument, "path is not UTF-8"))?;
    Ok(Path::new(text))
}

/// The largest file that this process may write. Unix ends a process that writes past it.
pub fn file_size_limit() -> u64 {
    #[cfg(unix)]
    {
        let mut limit = libc::rlimit { rlim_cur: libc::RLIM_INFINITY, rlim_max: libc::RLIM_INFINITY };
        // SAFETY: the call writes only `limit`.
        unsafe { libc::getrlimit(libc::RLIMIT_FSIZE, &mut limit) };
        limit.rlim_cur
    }
    #[cfg(not(unix))]
    u64::MAX
}
