//! Whether work will fit in memory.

use hooke_schema::format::figure;

/// Less is taken for granted.
const LITTLE: usize = 128 << 20;

/// Whether the process may have so many more bytes. The browser has limits of its own.
pub fn fits(bytes: usize) -> bool {
    // Memory that is never touched costs nothing, and the system refuses what it could not give.
    let is_granted = || {
        let mut room = Vec::<u8>::new();
        let is_granted = room.try_reserve_exact(bytes).is_ok();
        std::hint::black_box(&room);
        is_granted
    };
    bytes < LITTLE || cfg!(target_family = "wasm") || (fits_its_group(bytes) && is_granted())
}

/// A container's limit, or a cluster job's, is enforced only by killing the process.
#[cfg(target_os = "linux")]
fn fits_its_group(bytes: usize) -> bool {
    use sysinfo::{ProcessRefreshKind, ProcessesToUpdate, System};
    let limit = || {
        let (mut system, own) = (System::new().ok()?, sysinfo::get_current_pid().ok()?);
        let (which, what) = (
            ProcessesToUpdate::Some(&[own]),
            ProcessRefreshKind::nothing(),
        );
        system.refresh_processes_specifics(which, false, what);
        Some(system.process(own)?.cgroup_limits()?.total_memory)
    };
    limit().is_none_or(|limit| bytes as u64 <= limit)
}

#[cfg(not(target_os = "linux"))]
fn fits_its_group(_bytes: usize) -> bool {
    true
}

/// The words for a need that does not fit.
pub fn lack(bytes: usize) -> Option<String> {
    (!fits(bytes)).then(|| {
        let gigabytes = figure(bytes as f64 / 1e9, 2);
        format!("up to {gigabytes} GB of memory, which is more than this process may have")
    })
}
