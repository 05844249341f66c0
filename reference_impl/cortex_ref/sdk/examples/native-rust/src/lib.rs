//! Native ABI 1 with no dependencies. The one tool counts its own calls.

use std::ffi::c_void;
use std::mem::ManuallyDrop;
use std::sync::atomic::{AtomicU64, Ordering};

const ABI_VERSION: u32 = 1;
const INFO: &str = r#"{"name":"native-rust","version":"0.1.0","description":"An example in Rust"}"#;
const TOOLS: [&str; 1] = [r#"{"name":"count","description":"Count the calls so far.",
    "input_schema":{"type":"object","properties":{}},
    "capabilities":{"emits_progress":false,"emits_observer_text":false,"background_safe":true}}"#];

#[repr(C)]
pub struct Buffer {
    ptr: *mut u8,
    len: usize,
    cap: usize,
}

#[repr(C)]
pub struct HostApi {
    abi_version: u32,
}

#[repr(C)]
pub struct PluginApi {
    abi_version: u32,
    plugin: *mut c_void,
    plugin_info: unsafe extern "C" fn(*mut c_void) -> Buffer,
    tool_count: unsafe extern "C" fn(*mut c_void) -> usize,
    tool_descriptor: unsafe extern "C" fn(*mut c_void, usize) -> Buffer,
    tool_execute: unsafe extern "C" fn(*mut c_void, Buffer, Buffer, Buffer) -> Buffer,
    plugin_drop: unsafe extern "C" fn(*mut c_void),
    buffer_free: unsafe extern "C" fn(Buffer),
}

fn owned(text: &str) -> Buffer {
    let mut bytes = ManuallyDrop::new(text.as_bytes().to_vec());
    Buffer { ptr: bytes.as_mut_ptr(), len: bytes.len(), cap: bytes.capacity() }
}

extern "C" fn plugin_info(_: *mut c_void) -> Buffer {
    owned(INFO)
}

extern "C" fn tool_count(_: *mut c_void) -> usize {
    TOOLS.len()
}

extern "C" fn tool_descriptor(_: *mut c_void, index: usize) -> Buffer {
    owned(TOOLS.get(index).unwrap_or(&""))
}

unsafe extern "C" fn tool_execute(plugin: *mut c_void, name: Buffer, _input: Buffer, _context: Buffer) -> Buffer {
    if name.ptr.is_null() || std::slice::from_raw_parts(name.ptr, name.len) != b"count" {
        return owned(r#"{"output":"unknown tool","media":[],"is_error":true}"#);
    }
    let calls = (*plugin.cast::<AtomicU64>()).fetch_add(1, Ordering::Relaxed) + 1;
    owned(&format!(r#"{{"output":"{calls}","media":[],"is_error":false}}"#))
}

unsafe extern "C" fn plugin_drop(plugin: *mut c_void) {
    drop(Box::from_raw(plugin.cast::<AtomicU64>()));
}

unsafe extern "C" fn buffer_free(buffer: Buffer) {
    if !buffer.ptr.is_null() {
        drop(Vec::from_raw_parts(buffer.ptr, buffer.len, buffer.cap));
    }
}

/// # Safety
/// Each pointer is null or valid.
#[no_mangle]
pub unsafe extern "C" fn cortex_plugin_init(host: *const HostApi, out: *mut PluginApi) -> i32 {
    if host.is_null() || out.is_null() {
        return -1;
    }
    if (*host).abi_version != ABI_VERSION {
        return -2;
    }
    out.write(PluginApi {
        abi_version: ABI_VERSION,
        plugin: Box::into_raw(Box::new(AtomicU64::new(0))).cast(),
        plugin_info,
        tool_count,
        tool_descriptor,
        tool_execute,
        plugin_drop,
        buffer_free,
    });
    0
}
