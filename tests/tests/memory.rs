//! Alone in its file, since it counts all that the process allocates.

use llm_output_tests::hostile;
use peak_alloc::PeakAlloc;

#[global_allocator]
static HEAP: PeakAlloc = PeakAlloc;

#[test]
fn peak_memory_stays_under_twenty_times_the_reply() {
    hostile::replies(100).iter().for_each(|small| drop(small.read()));
    for hostile in hostile::replies(100_000) {
        HEAP.reset_peak_usage();
        let before = HEAP.current_usage();
        hostile.read();
        let peak = HEAP.peak_usage() - before;
        assert!(peak < 20 * hostile.reply.len(), "{}: {peak} bytes", hostile.name);
    }
}
