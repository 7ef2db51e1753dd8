//! How model families mark reasoning, turns and tool calls.
