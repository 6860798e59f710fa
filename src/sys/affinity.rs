//! The CPUs that the process may use, which are more than a pinned thread's own.

use std::num::NonZero;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::thread;

#[cfg(target_os = "linux")]
pub use linux::{current_cpu, leave_cpu, with_process_cpus};

use super::in_forked_children;

/// 0 until it is known. Not a `OnceLock`: a fork could leave that locked for ever.
static USABLE_CPUS: AtomicUsize = AtomicUsize::new(0);

/// How many CPUs the process may use, by its affinity and its cgroup. Read once, and again in a forked child.
#[inline]
pub fn usable_cpus() -> usize {
    match USABLE_CPUS.load(Relaxed) {
        0 => count_cpus(),
        count => count,
    }
}

#[cold]
fn count_cpus() -> usize {
    extern "C" fn forget() {
        USABLE_CPUS.store(0, Relaxed);
    }
    static FORKS_ARE_WATCHED: AtomicBool = AtomicBool::new(false);
    if !FORKS_ARE_WATCHED.load(Relaxed) {
        // SAFETY: the handler is one atomic store.
        unsafe { in_forked_children(forget) };
        FORKS_ARE_WATCHED.store(true, Relaxed);
    }
    let count = with_process_cpus(thread::available_parallelism).map_or(1, NonZero::get);
    USABLE_CPUS.store(count, Relaxed);
    count
}

/// macOS pins no thread, and on Windows a new thread takes the affinity of the process, not that of its parent.
#[cfg(not(target_os = "linux"))]
pub fn with_process_cpus<R>(body: impl FnOnce() -> R) -> R {
    body()
}

#[cfg(not(target_os = "linux"))]
pub fn current_cpu() -> Option<usize> {
    None
}

#[cfg(not(target_os = "linux"))]
pub fn leave_cpu(_: usize) {}

/// Linux has an affinity for each thread and none for the process, so that has to be pieced together.
#[cfg(target_os = "linux")]
mod linux {
    use std::ffi::{CStr, CString, c_int, c_void};
    use std::ptr::NonNull;
    use std::{env, fs, mem, process};

    use libc::{cpu_set_t, pid_t};

    const THIS_THREAD: pid_t = 0;
    const MOST_CPUS: usize = 8 * size_of::<cpu_set_t>();

    /// With none of these set, an OpenMP runtime pins no thread.
    const OPENMP_BINDINGS: [&str; 4] = ["OMP_PROC_BIND", "OMP_PLACES", "GOMP_CPU_AFFINITY", "KMP_AFFINITY"];
    /// How the file names of GNU's, LLVM's and Intel's runtimes start. Python's wheels add a hash to them.
    const OPENMP_RUNTIMES: [&str; 6] = ["libgomp.", "libgomp-", "libomp.", "libomp-", "libiomp5.", "libiomp5-"];

    /// Runs `body` with this thread, and so any that it starts, allowed on its own CPUs, on the main thread's, and on
    /// those over which OpenMP spreads its threads. A `taskset` around the program bounds all three.
    pub fn with_process_cpus<R>(body: impl FnOnce() -> R) -> R {
        let _restore = allow_process_cpus();
        body()
    }

    /// Gives this thread these CPUs back when it is dropped.
    struct Restore(Vec<usize>);

    impl Drop for Restore {
        fn drop(&mut self) {
            set_affinity(&self.0);
        }
    }

    fn allow_process_cpus() -> Option<Restore> {
        let own = affinity_of(THIS_THREAD);
        // SAFETY: this only reads a number.
        let online = unsafe { libc::sysconf(libc::_SC_NPROCESSORS_ONLN) };
        if own.is_empty() || own.len() as libc::c_long >= online {
            return None;
        }
        // Even if these are the thread's own CPUs: asking may have started a runtime, which then pinned the thread.
        set_affinity(&[&own[..], &affinity_of(process::id() as pid_t), &openmp_cpus()].concat());
        Some(Restore(own))
    }

    /// The one that this thread is on, if the system will say.
    pub fn current_cpu() -> Option<usize> {
        // SAFETY: this only reads a number.
        usize::try_from(unsafe { libc::sched_getcpu() }).ok()
    }

    /// Moves this thread to another of its CPUs, if it is on this one. Its affinity is then what it was.
    pub fn leave_cpu(cpu: usize) {
        if current_cpu() != Some(cpu) || cpu >= MOST_CPUS {
            return;
        }
        // SAFETY: a set is plain bits, of which the calls touch no more than it has. Nothing is allocated, since a
        // helper could not report a failure.
        unsafe {
            let mut own: cpu_set_t = mem::zeroed();
            libc::sched_getaffinity(THIS_THREAD, size_of_val(&own), &mut own);
            let mut others = own;
            libc::CPU_CLR(cpu, &mut others);
            if libc::CPU_COUNT(&others) > 0 && libc::sched_setaffinity(THIS_THREAD, size_of_val(&own), &others) == 0 {
                libc::sched_setaffinity(THIS_THREAD, size_of_val(&own), &own);
            }
        }
    }

    #[test]
    fn a_thread_that_leaves_a_cpu_keeps_its_affinity() {
        let before = affinity_of(THIS_THREAD);
        // The system may move it back at any time, but not every time.
        let moves = (0..100).filter_map(|_| current_cpu()).filter(|&cpu| {
            leave_cpu(cpu);
            current_cpu() != Some(cpu)
        });
        assert_eq!(moves.count() > 50, before.len() > 1);
        assert_eq!(affinity_of(THIS_THREAD), before);
    }

    /// Empty if the system will not say.
    fn affinity_of(thread: pid_t) -> Vec<usize> {
        // SAFETY: a set is plain bits, of which the call writes and we read no more than it has.
        unsafe {
            let mut set: cpu_set_t = mem::zeroed();
            libc::sched_getaffinity(thread, size_of_val(&set), &mut set);
            (0..MOST_CPUS).filter(|&cpu| libc::CPU_ISSET(cpu, &set)).collect()
        }
    }

    fn set_affinity(cpus: &[usize]) {
        // SAFETY: a set is plain bits, of which we write and the call reads no more than it has.
        unsafe {
            let mut set: cpu_set_t = mem::zeroed();
            cpus.iter().filter(|&&cpu| cpu < MOST_CPUS).for_each(|&cpu| libc::CPU_SET(cpu, &mut set));
            libc::sched_setaffinity(THIS_THREAD, size_of_val(&set), &set);
        }
    }

    /// The CPUs of the places of each loaded OpenMP runtime. GNU's pins the main thread while it loads, maybe before
    /// this library does, and then only its places remember what the process was allowed.
    fn openmp_cpus() -> Vec<usize> {
        if OPENMP_BINDINGS.iter().all(|name| env::var_os(name).is_none()) {
            return Vec::new();
        }
        let maps = fs::read("/proc/self/maps").unwrap_or_default();
        let paths = maps.split(|&byte| byte == b'\n').filter_map(|line| {
            let name = line.rsplit(|&byte| byte == b'/').next()?;
            OPENMP_RUNTIMES.iter().find(|runtime| name.starts_with(runtime.as_bytes()))?;
            CString::new(&line[line.iter().position(|&byte| byte == b'/')?..]).ok()
        });
        // The mappings of one file are neighbours.
        let mut paths: Vec<_> = paths.collect();
        paths.dedup();
        paths.iter().filter_map(|path| cpus_of_places(path)).flatten().collect()
    }

    fn cpus_of_places(runtime: &CStr) -> Option<Vec<usize>> {
        type PlaceCount = unsafe extern "C" fn() -> c_int;
        type CpuCount = unsafe extern "C" fn(place: c_int) -> c_int;
        type CpuNumbers = unsafe extern "C" fn(place: c_int, numbers: *mut c_int);

        // SAFETY: RTLD_NOLOAD runs nothing new, and the handle, which is never closed, keeps the functions in memory.
        // Their types are those of OpenMP 4.5, by which the last writes as many numbers as the second counts.
        unsafe {
            let library = libc::dlopen(runtime.as_ptr(), libc::RTLD_LAZY | libc::RTLD_NOLOAD);
            let library = NonNull::new(library)?.as_ptr();
            let find = |name: &CStr| Some(libc::dlsym(library, name.as_ptr())).filter(|found| !found.is_null());
            let place_count = mem::transmute::<*mut c_void, PlaceCount>(find(c"omp_get_num_places")?);
            let cpu_count = mem::transmute::<*mut c_void, CpuCount>(find(c"omp_get_place_num_procs")?);
            let cpu_numbers = mem::transmute::<*mut c_void, CpuNumbers>(find(c"omp_get_place_proc_ids")?);
            let cpus = (0..place_count()).flat_map(|place| {
                let mut numbers = vec![0; usize::try_from(cpu_count(place)).unwrap_or(0)];
                cpu_numbers(place, numbers.as_mut_ptr());
                numbers
            });
            Some(cpus.filter_map(|cpu| usize::try_from(cpu).ok()).collect())
        }
    }
}
