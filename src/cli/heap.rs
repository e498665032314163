//! Sets up the C library's allocator, which only the program that owns the process may do.

/// Makes all threads that start from now on allocate from one heap.
///
/// glibc gives each thread its own, which stays as large as it has ever been. The threads take
/// turns at holding the most ciphertexts, so a long evaluation would grow towards its peak on each.
pub fn share_among_threads() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    #[expect(unsafe_code)]
    // SAFETY: The call takes no pointer, and sets a limit under the allocator's own lock.
    unsafe {
        libc::mallopt(libc::M_ARENA_MAX, 1);
    }
}
