//! Threads that survive a fork and obey Ctrl-C.
//!
//! A forked process has none of its parent's other threads, so rayon's global pool would wait for
//! ever there. Nothing here uses it.

use crate::errors::Error;
use pyo3::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::mpsc::{Receiver, RecvTimeoutError, channel};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::{Duration, Instant};

/// How often a long call takes the GIL, to let Python handle signals. Where another thread is busy
/// in Python, each time costs up to 5 ms.
const SIGNAL_INTERVAL: Duration = Duration::from_millis(100);

/// MLIR and LLVM recurse deeply, and expect the stack of a main thread.
const LIBRARY_STACK_BYTES: usize = 8 << 20;

/// The jobs of [`in_library`] that are running.
static LIBRARY_JOBS: AtomicUsize = AtomicUsize::new(0);

/// The number of forks between the process that loaded this module and this one.
static GENERATION: AtomicUsize = AtomicUsize::new(0);

pub fn generation() -> usize {
    GENERATION.load(SeqCst)
}

/// Makes a fork or an exit wait for the library's jobs. A child would inherit the locks that LLVM
/// holds, and an exit would destroy its globals while they are in use.
pub fn watch_forks_and_exit(module: &Bound<'_, PyModule>) -> PyResult<()> {
    extern "C" fn before_fork() {
        wait_for_library();
    }
    extern "C" fn in_child() {
        GENERATION.fetch_add(1, SeqCst);
    }
    // SAFETY: Python never unloads the module, and the child's handler only changes an atomic.
    unsafe { libc::pthread_atfork(Some(before_fork), None, Some(in_child)) };
    let at_exit = wrap_pyfunction!(wait_for_library, module)?;
    module.py().import("atexit")?.call_method1("register", (at_exit,)).map(drop)
}

/// Python calls this with the GIL, so no job starts meanwhile. Jobs never need the GIL to end.
#[pyfunction]
fn wait_for_library() {
    while LIBRARY_JOBS.load(SeqCst) > 0 {
        std::thread::sleep(Duration::from_millis(1));
    }
}

/// Tells work on other threads to stop early. Clones share the flag.
#[derive(Clone, Default)]
pub struct Stop(Arc<AtomicBool>);

impl Stop {
    pub fn request(&self) {
        self.0.store(true, SeqCst);
    }

    pub fn is_requested(&self) -> bool {
        self.0.load(SeqCst)
    }
}

/// Lets Python handle signals while the calling thread works or waits without the GIL.
pub struct Signals<'s> {
    stop: &'s Stop,
    last: Instant,
    outcome: PyResult<()>,
}

impl<'s> Signals<'s> {
    /// If a handler raises an exception, as that of Ctrl-C does, `stop` is requested.
    pub fn new(stop: &'s Stop) -> Self {
        Self { stop, last: Instant::now(), outcome: Ok(()) }
    }

    pub fn poll(&mut self) {
        if self.outcome.is_ok() && self.last.elapsed() >= SIGNAL_INTERVAL {
            self.outcome = Python::try_attach(|py| py.check_signals()).unwrap_or(Ok(()));
            self.last = Instant::now();
            if self.outcome.is_err() {
                self.stop.request();
            }
        }
    }

    /// The next message, or `None` once all senders are gone.
    pub fn receive<T>(&mut self, receiver: &Receiver<T>) -> Option<T> {
        loop {
            match receiver.recv_timeout(SIGNAL_INTERVAL) {
                Err(RecvTimeoutError::Timeout) => self.poll(),
                message => return message.ok(),
            }
        }
    }

    /// The exception that a handler raised.
    pub fn finish(self) -> PyResult<()> {
        self.outcome
    }
}

/// Runs a job that reads, changes or compiles a network, without the GIL and on threads of its own.
///
/// The job must neither take the GIL nor fork. On Ctrl-C its [`Stop`] is requested, and the
/// exception is raised once it has returned.
pub fn in_library<T: Send>(py: Python<'_>, job: impl FnOnce(&Stop) -> T + Send) -> PyResult<T> {
    struct Running;
    impl Drop for Running {
        fn drop(&mut self) {
            LIBRARY_JOBS.fetch_sub(1, SeqCst);
        }
    }

    let pool = start(ThreadPoolBuilder::new().stack_size(LIBRARY_STACK_BYTES))?;
    LIBRARY_JOBS.fetch_add(1, SeqCst);
    let running = Running;
    py.detach(|| {
        let stop = &Stop::default();
        let mut signals = Signals::new(stop);
        let (sender, receiver) = channel();
        let result = pool.in_place_scope(|scope| {
            scope.spawn(move |_| {
                let _running = running;
                let _ = sender.send(job(stop));
            });
            signals.receive(&receiver)
        });
        signals.finish()?;
        Ok(result.expect("the scope passes a job's panic on"))
    })
}

/// The cell's value, which `job` makes [`in_library`] if there is none yet.
pub fn once_in_library<'c, T: Send + Sync>(
    py: Python<'_>,
    cell: &'c OnceLock<T>,
    job: impl FnOnce() -> T + Send,
) -> PyResult<&'c T> {
    cell.get().map_or_else(|| in_library(py, |_| cell.get_or_init(job)), Ok)
}

fn start(builder: ThreadPoolBuilder) -> PyResult<ThreadPool> {
    let builder = builder.thread_name(|index| format!("mlir-snn-{index}"));
    builder.build().map_err(|error| Error::new_err(format!("cannot start threads: {error}")))
}

/// The threads that help callers with their batches: one fewer than there are cores to use.
struct Pool {
    /// `None` where there is only one core.
    threads: Option<ThreadPool>,
    idle: AtomicUsize,
    generation: usize,
    affinity: Affinity,
}

/// Threads that one call has to itself, so that it never queues behind another's long batch.
pub struct Helpers {
    pool: Arc<Pool>,
    count: usize,
}

impl Helpers {
    /// As many as are idle, up to `wanted`. `None` if that is none.
    pub fn claim(py: Python<'_>, wanted: usize) -> PyResult<Option<Self>> {
        if wanted == 0 {
            return Ok(None);
        }
        let pool = Pool::current(py)?;
        let idle = pool.idle.fetch_update(SeqCst, SeqCst, |idle| Some(idle.saturating_sub(wanted)));
        let count = idle.unwrap_or(0).min(wanted);
        Ok((count > 0).then_some(Self { pool, count }))
    }

    pub fn count(&self) -> usize {
        self.count
    }

    pub fn threads(&self) -> &ThreadPool {
        self.pool.threads.as_ref().expect("a pool with idle threads has threads")
    }
}

impl Drop for Helpers {
    fn drop(&mut self) {
        self.pool.idle.fetch_add(self.count, SeqCst);
    }
}

impl Pool {
    /// The pool for this process and the cores that it may use now.
    fn current(_holds_gil: Python<'_>) -> PyResult<Arc<Self>> {
        static CURRENT: Mutex<Option<Arc<Pool>>> = Mutex::new(None);
        let mut current = CURRENT.lock().unwrap_or_else(PoisonError::into_inner);
        let (generation, affinity) = (generation(), affinity());
        // Dropping a pool wakes its threads, through locks that may have been held at the fork.
        std::mem::forget(current.take_if(|pool| pool.generation != generation));
        if let Some(pool) = current.as_ref().filter(|pool| pool.affinity == affinity) {
            return Ok(pool.clone());
        }
        let count = std::thread::available_parallelism().map_or(0, |cores| cores.get() - 1);
        let threads = (count > 0).then(|| start(ThreadPoolBuilder::new().num_threads(count)));
        let pool = Self { threads: threads.transpose()?, idle: count.into(), generation, affinity };
        Ok(current.insert(Arc::new(pool)).clone())
    }
}

/// A bit for each core that the calling thread may run on. It is 0 where the system has no such thing.
type Affinity = [u64; 16];

fn affinity() -> Affinity {
    let mut cores = Affinity::default();
    // SAFETY: the system writes no more than the size that it is given.
    #[cfg(target_os = "linux")]
    unsafe {
        libc::sched_getaffinity(0, size_of_val(&cores), cores.as_mut_ptr().cast());
    }
    cores
}
