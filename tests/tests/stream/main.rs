//! Replies that arrive a chunk at a time.

mod changes;
mod chunkings;
mod items;
mod views;

use llm_output::{LlmOutput, Parser, Stream};

/// Pushes `reply` a character at a time, and gives what `look` sees after each.
fn watch<T: LlmOutput, S>(reply: &str, mut look: impl FnMut(&mut Stream<T>, usize) -> S) -> (Vec<S>, Stream<T>) {
    let mut stream = Parser::new().stream::<T>();
    let seen = reply.char_indices().map(|(at, c)| {
        stream.push(c.encode_utf8(&mut [0; 4])).unwrap();
        look(&mut stream, at + c.len_utf8())
    });
    (seen.collect(), stream)
}
