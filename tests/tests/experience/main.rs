//! Experience: in messages, in the store, and in the loop.

mod context;
mod file;
mod in_the_loop;
mod safety;
mod store;
