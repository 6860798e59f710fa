//! The C interface as a C caller declares it.

use std::ffi::{CStr, c_char, c_int, c_void};
use std::ptr::null_mut;

pub const CHANNELS_LAST: i32 = 0;
pub const CHANNELS_FIRST: i32 = 1;
pub const EXPLICIT: i32 = 0;
pub const SAME_UPPER: i32 = 1;
pub const SAME_LOWER: i32 = 2;
pub const ADAPTIVE: i32 = 3;
pub const CEIL_MODE: u32 = 1;
pub const COUNT_PADDING: u32 = 2;
pub const WHOLE_TENSOR: u32 = 4;
pub const COLUMN_MAJOR: u32 = 8;
pub const SKIP_NAN: u32 = 16;
pub const ROUND_HALF_AWAY: u32 = 128;

#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct Window {
    pub rank: i32,
    pub layout: i32,
    pub mode: i32,
    pub flags: u32,
    pub kernel: [i64; 3],
    pub stride: [i64; 3],
    pub dilation: [i64; 3],
    pub pad_begin: [i64; 3],
    pub pad_end: [i64; 3],
    pub output: [i64; 3],
    pub divisor: i64,
    pub reserved: [i64; 4],
}

/// A live state or tensor, or NULL. Only this module makes one, and `Stored` keeps a tensor alive while it is lent.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Handle(*mut c_void);

pub const NULL: Handle = Handle(null_mut());

type W<'a> = Option<&'a Window>;

unsafe extern "C" {
    safe fn ndpool_state_new() -> Handle;
    fn ndpool_state_free(state: Handle);
    safe fn ndpool_state_set_threads(state: Handle, threads: c_int) -> i32;
    safe fn ndpool_last_error(state: Handle) -> *const c_char;

    pub safe fn tensor_new(state: Handle, dtype: i32) -> Handle;
    pub fn tensor_new_with_data(
        state: Handle,
        dtype: i32,
        data: *mut u8,
        axes: c_int,
        sizes: *const i64,
        strides: *const i64,
        deleter: *const c_void,
        context: *const c_void,
    ) -> Handle;
    pub fn tensor_release(tensor: Handle);
    pub safe fn tensor_data(state: Handle, tensor: Handle) -> *mut u8;
    pub safe fn tensor_fill(state: Handle, tensor: Handle, value: f64) -> i32;
    pub safe fn tensor_n_dimension(state: Handle, tensor: Handle) -> c_int;
    pub safe fn tensor_size(state: Handle, tensor: Handle, axis: c_int) -> i64;
    pub safe fn tensor_stride(state: Handle, tensor: Handle, axis: c_int) -> i64;

    pub safe fn tensor_pool_sizes(state: Handle, sizes: Option<&mut [i64; 5]>, x: Handle, window: W) -> i32;
    pub safe fn tensor_max_pool(state: Handle, y: Handle, indices: Handle, x: Handle, window: W) -> i32;
    pub safe fn tensor_min_pool(state: Handle, y: Handle, indices: Handle, x: Handle, window: W) -> i32;
    pub safe fn tensor_avg_pool(state: Handle, y: Handle, x: Handle, window: W) -> i32;
    pub safe fn tensor_avg_pool_quantized(
        state: Handle,
        y: Handle,
        x: Handle,
        window: W,
        input_scale: f64,
        input_zero: i32,
        output_scale: f64,
        output_zero: i32,
    ) -> i32;
    pub safe fn tensor_lp_pool(state: Handle, y: Handle, x: Handle, window: W, p: f64) -> i32;
    pub safe fn tensor_max_pool_backward(s: Handle, dx: Handle, dy: Handle, x: Handle, indices: Handle, w: W) -> i32;
    pub safe fn tensor_min_pool_backward(s: Handle, dx: Handle, dy: Handle, x: Handle, indices: Handle, w: W) -> i32;
    pub safe fn tensor_avg_pool_backward(state: Handle, dx: Handle, dy: Handle, x: Handle, window: W) -> i32;
    pub safe fn tensor_lp_pool_backward(state: Handle, dx: Handle, dy: Handle, x: Handle, window: W, p: f64) -> i32;
    pub safe fn tensor_max_unpool_backward(
        state: Handle,
        grad_input: Handle,
        grad_output: Handle,
        indices: Handle,
        window: W,
    ) -> i32;
    pub safe fn tensor_max_unpool(state: Handle, output: Handle, input: Handle, indices: Handle, window: W) -> i32;
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Op {
    Max,
    Min,
    Avg,
    Lp(f64),
}

impl Op {
    pub fn selects(self) -> bool {
        matches!(self, Op::Max | Op::Min)
    }
}

/// An element `q` stands for `scale * (q - zero)`.
#[derive(Clone, Copy, Debug)]
pub struct Coding {
    pub scale: f64,
    pub zero: i32,
}

/// A call's status, as the message that came with it.
pub type Outcome = Result<(), String>;

pub fn outcome(state: Handle, status: i32) -> Outcome {
    assert!(status >= 0, "status {status}");
    // SAFETY: the library returns a string that lives until the next call.
    let message = || unsafe { CStr::from_ptr(ndpool_last_error(state)) }.to_str().unwrap().to_owned();
    if status == 0 { Ok(()) } else { Err(message()) }
}

pub struct State(pub Handle);

impl State {
    pub fn new(threads: i32) -> State {
        let state = State(ndpool_state_new());
        outcome(state.0, ndpool_state_set_threads(state.0, threads)).unwrap();
        state
    }

    pub fn forward(&self, op: Op, y: Handle, indices: Handle, x: Handle, window: &Window) -> Outcome {
        let status = match op {
            Op::Max => tensor_max_pool(self.0, y, indices, x, Some(window)),
            Op::Min => tensor_min_pool(self.0, y, indices, x, Some(window)),
            Op::Avg => tensor_avg_pool(self.0, y, x, Some(window)),
            Op::Lp(p) => tensor_lp_pool(self.0, y, x, Some(window), p),
        };
        outcome(self.0, status)
    }

    pub fn quantized(&self, y: Handle, x: Handle, window: &Window, from: Coding, to: Coding) -> Outcome {
        outcome(self.0, tensor_avg_pool_quantized(self.0, y, x, Some(window), from.scale, from.zero, to.scale, to.zero))
    }

    pub fn backward(&self, op: Op, [dx, dy, x, indices]: [Handle; 4], window: &Window) -> Outcome {
        let status = match op {
            Op::Max => tensor_max_pool_backward(self.0, dx, dy, x, indices, Some(window)),
            Op::Min => tensor_min_pool_backward(self.0, dx, dy, x, indices, Some(window)),
            Op::Avg => tensor_avg_pool_backward(self.0, dx, dy, x, Some(window)),
            Op::Lp(p) => tensor_lp_pool_backward(self.0, dx, dy, x, Some(window), p),
        };
        outcome(self.0, status)
    }

    pub fn unpool_backward(
        &self,
        grad_input: Handle,
        grad_output: Handle,
        indices: Handle,
        window: &Window,
    ) -> Outcome {
        outcome(self.0, tensor_max_unpool_backward(self.0, grad_input, grad_output, indices, Some(window)))
    }

    pub fn unpool(&self, output: Handle, input: Handle, indices: Handle, window: &Window) -> Outcome {
        outcome(self.0, tensor_max_unpool(self.0, output, input, indices, Some(window)))
    }
}

impl Drop for State {
    fn drop(&mut self) {
        // SAFETY: `new` made it, and it is freed once.
        unsafe { ndpool_state_free(self.0) }
    }
}
