//! How model families mark reasoning and tool calls. A new family is a new row.

/// Names of tags, in angle or square brackets, around reasoning.
pub(crate) const REASONING_TAGS: &[&str] =
    &["think", "thinking", "reasoning", "thought", "scratchpad", "seed:think", "mm:think"];

/// Reasoning between tokens: the opener, and each token that may end it.
pub(super) const REASONING_TOKENS: &[(&str, &[&str])] = &[
    ("<|channel|>analysis", &["<|end|>", "<|start|>", "<|channel|>"]),
    (PREAMBLE, &["<|end|>", "<|start|>", "<|channel|>"]),
    ("<|channel>thought", &["<channel|>"]),
    ("<|begin_of_thought|>", &["<|end_of_thought|>"]),
    ("<|START_THINKING|>", &["<|END_THINKING|>"]),
];

/// What opens Harmony's remarks to the user before a call. An object after it is a call that lacks its recipient.
pub(super) const PREAMBLE: &str = "<|channel|>commentary<|message|>";

/// What ends a Harmony reply's reasoning once its special tokens are removed.
pub(super) const BARE_HARMONY: &[&str] = &["assistantfinal", "assistantcommentary"];

/// Tokens that open a tool call.
pub(super) const CALL_TOKENS: &[&str] = &[
    "<|python_tag|>",
    "<|python_start|>",
    "<|tool_call_start_id|>",
    "<|tool_call_start|>",
    "<|tool_call_begin|>",
    "<|tool_calls_section_begin|>",
    "<|tool_call>",
    "<｜tool▁calls▁begin｜>",
    "<｜tool▁call▁begin｜>",
    "[TOOL_CALLS]",
];

/// Tags that open a tool call, with or without a prefix such as `minimax:` or `｜DSML｜`.
pub(super) const CALL_TAGS: &[&str] =
    &["tool_call", "tool_calls", "function_call", "function_calls", "function", "invoke"];

/// Tags that hold a part of one argument.
pub(super) const ARGUMENT_TAGS: &[&str] = &["parameter", "arg_key"];

/// Words between a call's opener and its arguments that are not its name.
pub(super) const NOT_NAMES: &[&str] = &["function", "call", "name", "json", "assistant", "commentary", "to", "final"];

/// Languages of fences that hold data and not code.
pub(super) const DATA_LANGUAGES: &[&str] = &[
    "",
    "json",
    "jsonc",
    "json5",
    "jsonl",
    "ndjson",
    "text",
    "txt",
    "plaintext",
    "output",
    "yaml",
    "yml",
    "xml",
    "tool_code",
    "tool_call",
];

/// Markup that a caller adds.
#[derive(Clone, Debug, Default)]
pub(crate) struct Added {
    pub reasoning_tags: Vec<String>,
    /// The opener and the closer of each.
    pub envelopes: Vec<(String, String)>,
}

/// A tag's name without its prefix, whether it closes, and where the name ends.
pub(super) fn tag_name(text: &str, at: usize) -> Option<(&str, bool, usize)> {
    let is_bar = |c: char| matches!(c, '｜' | '|' | '‖' | ' ');
    let rest = text[at..].strip_prefix('<')?;
    let (rest, closes) = rest.strip_prefix('/').map_or((rest, false), |rest| (rest, true));
    let rest = &rest[..rest.floor_char_boundary(64)];
    let start = at + 1 + usize::from(closes);
    let name =
        rest.trim_start_matches(is_bar).strip_prefix("DSML").map_or(rest, |name| name.trim_start_matches(is_bar));
    let length = name.find(|c: char| !c.is_ascii_alphanumeric() && c != '_' && c != ':').unwrap_or(name.len());
    Some((name[..length].rsplit(':').next()?, closes, start + rest.len() - name.len() + length))
}

/// The end of the special token at `at`, such as `<|eot_id|>` or `</s>`.
pub(super) fn token_end(text: &str, at: usize) -> Option<usize> {
    let rest = &text[at..text.floor_char_boundary(at + 64)];
    let fixed = ["</s>", "<s>", "<tool_call|>", "<turn|>", "<end_of_turn>", "<eos>"]
        .into_iter()
        .find(|token| rest.starts_with(token));
    let barred = || {
        rest.find('>')
            .filter(|end| (rest.starts_with("<|") || rest.starts_with("<｜")) && !rest[..*end].contains([' ', '"']))
    };
    fixed.map(str::len).or_else(|| barred().map(|end| end + 1)).map(|length| at + length)
}

/// Where the first part of a call's opener stands, if the text ends in one.
pub(super) fn half_opener(text: &str) -> Option<usize> {
    let window = text.ceil_char_boundary(text.len().saturating_sub(40));
    let at = window + text[window..].rfind(['<', '['])?;
    let is_start = |whole: &&str, half: &str| half.len() > 3 && whole.len() > half.len() && whole.starts_with(half);
    let is_tag = text[at..].strip_prefix('<').is_some_and(|half| CALL_TAGS.iter().any(|tag| is_start(tag, half)));
    (is_tag || CALL_TOKENS.iter().any(|token| is_start(token, &text[at..]))).then_some(at)
}
