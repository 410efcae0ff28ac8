//! Removes uncommitted outputs when the process is asked to end. A signal that was ignored at the start, as SIGHUP is
//! under `nohup`, stays ignored.

use crate::store::staging::discard_all_and_exit;

/// The status that a shell reports for a process that SIGINT ended.
const INTERRUPTED_STATUS: i32 = 130;

/// Handles Ctrl-C, and on Unix also SIGTERM and SIGHUP.
pub fn install_handlers() -> std::io::Result<()> {
    #[cfg(unix)]
    install_termination_handler()?;
    match ctrlc::try_set_handler(|| discard_all_and_exit(INTERRUPTED_STATUS)) {
        // The second is how ctrlc reports an ignored SIGINT.
        Ok(()) | Err(ctrlc::Error::MultipleHandlers) => Ok(()),
        Err(error) => Err(std::io::Error::other(error)),
    }
}

#[cfg(unix)]
fn install_termination_handler() -> std::io::Result<()> {
    use signal_hook::consts::{SIGHUP, SIGTERM};

    // Only Linux reveals dispositions to safe code. Elsewhere SIGHUP keeps the one that it has.
    let ignored_mask = read_ignored_signal_mask().unwrap_or(1 << (SIGHUP - 1));
    let handled = [SIGTERM, SIGHUP].into_iter().filter(|signal| (ignored_mask >> (signal - 1)) & 1 == 0);
    let mut signals = signal_hook::iterator::Signals::new(handled)?;
    let wait_for_signal = move || {
        if signals.forever().next().is_some() {
            discard_all_and_exit(INTERRUPTED_STATUS);
        }
    };
    std::thread::Builder::new().spawn(wait_for_signal).map(drop)
}

/// Bit n - 1 is set if signal n is ignored.
#[cfg(unix)]
fn read_ignored_signal_mask() -> Option<u128> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    u128::from_str_radix(status.lines().find_map(|line| line.strip_prefix("SigIgn:"))?.trim(), 16).ok()
}
