//! Ending on a signal, with every output whole.
//!
//! A signal asks the work to stop. Work that is within one long step cannot answer, so another
//! thread then closes its outputs and ends the process.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::Duration;

use signal_hook::consts::signal::*;

use crate::print;
use crate::problem::Problem;

/// How long the work has to answer.
const GRACE: Duration = Duration::from_millis(800);
/// `timeout` signals twice at once, so only a signal this much later is a second one.
const UNTIL_A_SECOND: Duration = Duration::from_secs(2);
const BETWEEN_LOOKS: Duration = Duration::from_millis(50);

/// What is done in the place of work that does not answer.
pub type Rescue = Box<dyn FnOnce() -> Problem + Send>;

static IS_SIGNALLED: LazyLock<Arc<AtomicBool>> = LazyLock::new(listen);
static RESCUE: Mutex<Option<Rescue>> = Mutex::new(None);

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

pub fn is_signalled() -> bool {
    IS_SIGNALLED.load(Ordering::Relaxed)
}

/// Without a rescue, the work is waited for. If one is under way, this never returns.
pub fn set_rescue(rescue: Option<Rescue>) {
    LazyLock::force(&IS_SIGNALLED);
    *lock(&RESCUE) = rescue;
}

/// Where a handler cannot be had, the work still runs, and the signal simply ends it.
fn listen() -> Arc<AtomicBool> {
    let [is_signalled, is_second] = [(); 2].map(|()| Arc::new(AtomicBool::new(false)));
    for signal in ending_signals() {
        let _ = signal_hook::flag::register_conditional_shutdown(signal, 130, is_second.clone());
        let _ = signal_hook::flag::register(signal, is_signalled.clone());
    }
    // A file at its size limit then gives an error, as a full disk does.
    #[cfg(unix)]
    let _ = signal_hook::flag::register(SIGXFSZ, Arc::default());
    let flag = is_signalled.clone();
    let _ = thread::Builder::new()
        .name("signals".to_owned())
        .spawn(move || {
            while !flag.load(Ordering::Relaxed) {
                thread::sleep(BETWEEN_LOOKS);
            }
            let _ = thread::Builder::new().spawn(rescue_after_grace);
            thread::sleep(UNTIL_A_SECOND);
            is_second.store(true, Ordering::Relaxed);
        });
    is_signalled
}

fn rescue_after_grace() {
    thread::sleep(GRACE);
    let mut held = lock(&RESCUE);
    if let Some(rescue) = held.take() {
        let (status, message) = rescue()
            .exit_status()
            .unwrap_or((130, "interrupted".to_owned()));
        print::remark("error", message);
        std::process::exit(status.into());
    }
}

#[cfg(not(unix))]
fn ending_signals() -> Vec<i32> {
    vec![SIGINT, SIGTERM, SIGBREAK]
}

/// A hangup is left alone if it is being ignored, as under `nohup`.
#[cfg(unix)]
#[allow(unsafe_code)]
fn ending_signals() -> Vec<i32> {
    // SAFETY: all zeros are a valid `sigaction`. With a null new action the call changes nothing,
    // and only writes the present one to a value that we own.
    let ignores_hangup = unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(SIGHUP, std::ptr::null(), &mut action);
        action.sa_sigaction == libc::SIG_IGN
    };
    let hangup = (!ignores_hangup).then_some(SIGHUP);
    [SIGINT, SIGTERM, SIGXCPU]
        .into_iter()
        .chain(hangup)
        .collect()
}

/// Outputs that the work fills, and that a rescue may take from it.
pub struct Shared<T>(Arc<Mutex<Option<T>>>);

impl<T: Send + 'static> Shared<T> {
    /// `close` is the rescue.
    pub fn new(outputs: T, close: impl FnOnce(T) -> Problem + Send + 'static) -> Self {
        let shared = Arc::new(Mutex::new(Some(outputs)));
        let own = shared.clone();
        set_rescue(Some(Box::new(move || {
            lock(&own).take().map_or(Problem::CutShort, close)
        })));
        Self(shared)
    }

    pub fn with<R>(&self, work: impl FnOnce(&mut T) -> R) -> R {
        let outcome = lock(&self.0).as_mut().map(work);
        outcome.unwrap_or_else(|| wait_for_the_end())
    }

    /// From here on there is no rescue.
    pub fn take(self) -> T {
        set_rescue(None);
        let outputs = lock(&self.0).take();
        outputs.unwrap_or_else(|| wait_for_the_end())
    }
}

/// A rescue has the outputs, and will end the process.
fn wait_for_the_end() -> ! {
    loop {
        thread::park();
    }
}
