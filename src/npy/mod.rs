//! NumPy's `.npy` files. The elements go straight between a file and a tensor's memory.

mod header;

use std::fs::{self, File, OpenOptions};
use std::io::{self, Read, Write};
use std::path::Path;

use crate::error::{Result, refuse};
use crate::layout::{PerAxis, Sizes};
use crate::parallel::Execution;
use crate::storage::byte_size;
use crate::sys::file_size_limit;
use crate::tensor::{Tensor, View, copy_in_parallel};

/// What is swapped or gathered at a time. It stays in the cache between that and the system's own copy.
const CHUNK_BYTES: usize = 1 << 20;

/// A pipe would block, and has no size to hold a header against. A device must not be replaced.
fn require_regular(metadata: &fs::Metadata) -> Result<()> {
    if !metadata.is_file() {
        refuse!(
            File,
            "it is {}, but must be a regular file",
            if metadata.is_dir() { "a directory" } else { "special" }
        );
    }
    Ok(())
}

pub fn load(path: &Path) -> Result<Tensor> {
    require_regular(&fs::metadata(path)?)?;
    let mut file = File::open(path)?;
    let header::Header { dtype, layout, is_byte_swapped, length } = header::read(&mut file)?;
    let (needed, held) = (byte_size(dtype, layout.count())?, file.metadata()?.len().saturating_sub(length as u64));
    if needed as u64 > held {
        let sizes = Sizes(layout.sizes());
        refuse!(Argument, "the file is truncated: {dtype} {sizes} needs {needed} bytes, but {held} follow the header");
    }
    Tensor::of_bytes(dtype, layout, |bytes| {
        for chunk in bytes.chunks_mut(CHUNK_BYTES) {
            file.read_exact(chunk)?;
            match dtype.real().size() {
                2 if is_byte_swapped => swap_each(chunk, u16::swap_bytes),
                4 if is_byte_swapped => swap_each(chunk, u32::swap_bytes),
                8 if is_byte_swapped => swap_each(chunk, u64::swap_bytes),
                _ => {}
            }
        }
        Ok(())
    })
}

fn swap_each<T: bytemuck::Pod>(bytes: &mut [u8], swap: impl Fn(T) -> T) {
    bytemuck::cast_slice_mut(bytes).iter_mut().for_each(|word| *word = swap(*word));
}

pub fn save(execution: Execution, view: View, path: &Path) -> Result<()> {
    let header = header::bytes_of(view.dtype(), view.sizes())?;
    let count = if view.sizes().is_empty() { 0 } else { view.count() };
    let (needed, limit) = ((header.len() + byte_size(view.dtype(), count)?) as u64, file_size_limit());
    if needed > limit {
        refuse!(File, "the file needs {needed} bytes, but the process has a limit of {limit}");
    }
    replace(path, |file| {
        file.write_all(&header)?;
        if count == 0 { Ok(()) } else { write_elements(execution, view, file) }
    })
}

/// Writes them in row-major order, halving the outermost axis until a part is contiguous, or small enough to gather.
fn write_elements(execution: Execution, view: View, file: &mut File) -> Result<()> {
    if let Some(bytes) = view.as_bytes() {
        return Ok(file.write_all(bytes)?);
    }
    let outermost = view.sizes().iter().position(|&size| size > 1);
    let Some(axis) = outermost.filter(|_| view.count() > CHUNK_BYTES / view.dtype().size()) else {
        let gathered = Tensor::computed(view.dtype(), view.sizes(), |to| {
            copy_in_parallel(execution, to, view);
            Ok(())
        })?;
        return write_elements(execution, gathered.view("tensor")?, file);
    };
    let (mut first, mut sizes) = (PerAxis::from_elem(0, view.sizes().len()), PerAxis::from_slice(view.sizes()));
    let whole = sizes[axis];
    for part in [0..whole / 2, whole / 2..whole] {
        (first[axis], sizes[axis]) = (part.start, part.len());
        write_elements(execution, view.part(&first, &sizes), file)?;
    }
    Ok(())
}

/// Has `write` fill a new file beside `path`, which then takes that name in one step.
fn replace(path: &Path, write: impl FnOnce(&mut File) -> Result<()>) -> Result<()> {
    let earlier = match fs::metadata(path) {
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => None,
        found => Some(found?),
    };
    let mut target = path.to_path_buf();
    if let Some(earlier) = &earlier {
        require_regular(earlier)?;
        // A rename alone would replace a file that may not be written, and a link instead of its file.
        OpenOptions::new().write(true).open(path)?;
        target = fs::canonicalize(path)?;
    }
    let folder = target.parent().unwrap_or(Path::new("."));
    let create = |name: &Path| OpenOptions::new().write(true).create_new(true).open(name);
    let mut new = tempfile::Builder::new().prefix(".ndpool-").make_in(folder, create)?;
    if let Some(earlier) = &earlier {
        new.as_file().set_permissions(earlier.permissions())?;
    }
    write(new.as_file_mut())?;
    if earlier.is_some() {
        // A full disk may show only now.
        new.as_file().sync_data()?;
    }
    Ok(new.into_temp_path().persist(target).map_err(|failure| failure.error)?)
}
