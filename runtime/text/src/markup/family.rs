//! One row for each model family. The rest of the crate sees only the columns, so a new family is a new row.

type Texts = &'static [&'static str];

/// An opener, and each text that may end what it opens.
pub type Stretch = (&'static str, Texts);

/// What one family writes. The columns below say what each field means.
struct Family {
    reasoning_tags: Texts,
    reasoning: &'static [Stretch],
    remarks: &'static [Stretch],
    leading_reasoning: &'static [Stretch],
    call_tokens: Texts,
    recipients: Texts,
    call_tags: Texts,
    name_tags: Texts,
    argument_lists: Texts,
    argument_tags: Texts,
    key_and_value_tags: &'static [(&'static str, &'static str)],
    tag_prefixes: Texts,
    name_prefixes: Texts,
    name_suffixes: Texts,
    fillers: Texts,
    filler_tokens: Texts,
    id_tokens: Texts,
    name_keys: Texts,
    argument_keys: Texts,
    other_keys: Texts,
    call_lists: Texts,
    role_tokens: Texts,
    tokens: Texts,
    quotes: Texts,
    turn_ends: Texts,
    other_turns: Texts,
    own_turns: Texts,
    result_lines: &'static [(Stretch, &'static str)],
}

const NONE: Family = Family {
    reasoning_tags: &[],
    reasoning: &[],
    remarks: &[],
    leading_reasoning: &[],
    call_tokens: &[],
    recipients: &[],
    call_tags: &[],
    name_tags: &[],
    argument_lists: &[],
    argument_tags: &[],
    key_and_value_tags: &[],
    tag_prefixes: &[],
    name_prefixes: &[],
    name_suffixes: &[],
    fillers: &[],
    filler_tokens: &[],
    id_tokens: &[],
    name_keys: &[],
    argument_keys: &[],
    other_keys: &[],
    call_lists: &[],
    role_tokens: &[],
    tokens: &[],
    quotes: &[],
    turn_ends: &[],
    other_turns: &[],
    own_turns: &[],
    result_lines: &[],
};

/// The pair that most replies with reasoning start with.
pub const COMMONEST_REASONING: (&str, &str) = ("<think>", "</think>");

const END_OF_CHANNEL: Texts = &["<|end|>", "<|start|>", "<|channel|>"];

const FAMILIES: &[Family] = &[
    // What prompts ask of any model.
    Family {
        reasoning_tags: &["think", "thinking", "reasoning", "thought", "scratchpad"],
        call_tags: &["tool_call", "tool_calls", "function_call", "function_calls", "function", "functions", "invoke"],
        name_tags: &["name", "tool_name", "function_name"],
        argument_lists: &["arguments", "parameters", "args", "params"],
        argument_tags: &["parameter", "param", "argument", "arg"],
        fillers: &["function", "call", "name", "json"],
        name_keys: &["name", "tool", "tool_name", "function", "function_name"],
        argument_keys: &["arguments", "parameters", "args", "input", "params", "tool_input"],
        other_keys: &["type", "id", "call_id", "index"],
        call_lists: &["tool_calls"],
        turn_ends: &["<|endoftext|>"],
        ..NONE
    },
    // ReAct prompts.
    Family {
        name_keys: &["action"],
        argument_keys: &["action_input"],
        result_lines: &[(("Observation:", &["Final Answer:"]), "Action Input:")],
        ..NONE
    },
    // ChatML: Qwen and SmolLM.
    Family {
        role_tokens: &["<|im_start|>"],
        turn_ends: &["<|im_end|>"],
        other_turns: &["<|im_start|>user", "<|im_start|>system", "<|im_start|>tool", "<tool_response>"],
        own_turns: &["<|im_start|>assistant", "</tool_response>"],
        ..NONE
    },
    // Llama 3 and 4.
    Family {
        call_tokens: &["<|python_tag|>", "<|python_start|>", "<|tool_call_start_id|>"],
        name_suffixes: &[".call"],
        role_tokens: &["<|start_header_id|>"],
        turn_ends: &["<|eot_id|>", "<|eot|>", "<|end_of_text|>"],
        other_turns: &["<|start_header_id|>user", "<|start_header_id|>system", "<|start_header_id|>ipython"],
        own_turns: &["<|start_header_id|>assistant"],
        ..NONE
    },
    // Mistral and Llama 2.
    Family {
        call_tokens: &["[TOOL_CALLS]"],
        filler_tokens: &["[ARGS]"],
        id_tokens: &["[CALL_ID]"],
        tokens: &["<s>"],
        turn_ends: &["</s>"],
        other_turns: &["[INST]", "[TOOL_RESULTS]"],
        own_turns: &["[/INST]", "[/TOOL_RESULTS]"],
        ..NONE
    },
    // DeepSeek.
    Family {
        call_tokens: &["<｜tool▁calls▁begin｜>", "<｜tool▁call▁begin｜>"],
        tag_prefixes: &["DSML"],
        turn_ends: &["<｜end▁of▁sentence｜>"],
        other_turns: &["<｜User｜>"],
        own_turns: &["<｜Assistant｜>"],
        ..NONE
    },
    // gpt-oss, whose format is Harmony. Some servers strip its tokens and leave their words.
    Family {
        reasoning: &[("<|channel|>analysis", END_OF_CHANNEL)],
        remarks: &[("<|channel|>commentary<|message|>", END_OF_CHANNEL)],
        leading_reasoning: &[("analysis", &["assistantfinal", "assistantcommentary"])],
        recipients: &["to=functions."],
        name_prefixes: &["functions."],
        fillers: &["assistant", "commentary", "to", "final"],
        role_tokens: &["<|start|>", "<|channel|>", "<|constrain|>"],
        turn_ends: &["<|return|>"],
        other_turns: &["<|start|>user", "<|start|>system", "<|start|>developer", "<|start|>functions."],
        own_turns: &["<|start|>assistant"],
        ..NONE
    },
    // Gemma.
    Family {
        reasoning: &[("<|channel>thought", &["<channel|>"])],
        call_tokens: &["<|tool_call>"],
        role_tokens: &["<start_of_turn>"],
        tokens: &["<tool_call|>", "<bos>"],
        quotes: &["<|\"|>"],
        turn_ends: &["<end_of_turn>", "<turn|>", "<eos>"],
        other_turns: &["<start_of_turn>user"],
        own_turns: &["<start_of_turn>model"],
        ..NONE
    },
    // Kimi.
    Family {
        reasoning: &[("◁think▷", &["◁/think▷"])],
        call_tokens: &["<|tool_call_begin|>", "<|tool_calls_section_begin|>"],
        ..NONE
    },
    // GLM.
    Family { key_and_value_tags: &[("arg_key", "arg_value")], other_turns: &["<|observation|>"], ..NONE },
    // Phi and Zephyr.
    Family { other_turns: &["<|user|>", "<|system|>"], own_turns: &["<|assistant|>"], ..NONE },
    // LFM2.
    Family { call_tokens: &["<|tool_call_start|>"], ..NONE },
    // Command.
    Family {
        reasoning: &[("<|START_THINKING|>", &["<|END_THINKING|>"])],
        turn_ends: &["<EOS_TOKEN>", "<|END_OF_TURN_TOKEN|>"],
        ..NONE
    },
    // MiniMax.
    Family { reasoning_tags: &["mm:think"], ..NONE },
    // Seed.
    Family { reasoning_tags: &["seed:think"], ..NONE },
    // OpenThinker.
    Family { reasoning: &[("<|begin_of_thought|>", &["<|end_of_thought|>"])], ..NONE },
    // What `ollama run` prints.
    Family { leading_reasoning: &[("Thinking...\n", &["...done thinking."])], ..NONE },
];

/// Makes each constant of one field of all the families, at compile time.
macro_rules! columns {
    ($($(#[$doc:meta])* $name:ident: $cell:ty = $field:ident or $blank:expr;)*) => {$(
        $(#[$doc])*
        pub const $name: &[$cell] = &{
            const LENGTH: usize = {
                let mut row = 0;
                let mut length = 0;
                while row < FAMILIES.len() {
                    (row, length) = (row + 1, length + FAMILIES[row].$field.len());
                }
                length
            };
            let (mut cells, mut filled, mut row): ([$cell; LENGTH], usize, usize) = ([$blank; LENGTH], 0, 0);
            while row < FAMILIES.len() {
                let mut index = 0;
                while index < FAMILIES[row].$field.len() {
                    cells[filled] = FAMILIES[row].$field[index];
                    index = index + 1;
                    filled = filled + 1;
                }
                row += 1;
            }
            cells
        };
    )*};
}

columns! {
    /// Names of tags, in angle or square brackets, around reasoning.
    REASONING_TAGS: &str = reasoning_tags or "";
    /// Reasoning between tokens.
    REASONING: Stretch = reasoning or ("", &[]);
    /// Remarks to the user before a call. An object right after the opener is a call that lacks its recipient.
    REMARKS: Stretch = remarks or ("", &[]);
    /// Reasoning whose opener is an ordinary word, and so counts only at the very start.
    LEADING_REASONING: Stretch = leading_reasoning or ("", &[]);
    /// Tokens that open a tool call.
    CALL_TOKENS: &str = call_tokens or "";
    /// What makes a call of a message, after its role or channel.
    RECIPIENTS: &str = recipients or "";
    /// Tags around a tool call, or around several.
    CALL_TAGS: &str = call_tags or "";
    /// Tags around a tool's name.
    NAME_TAGS: &str = name_tags or "";
    /// Tags around all the arguments of a call.
    ARGUMENT_LISTS: &str = argument_lists or "";
    /// Tags around one argument, whose name is an attribute.
    ARGUMENT_TAGS: &str = argument_tags or "";
    /// The tag around an argument's name, and the one around its value.
    KEY_AND_VALUE_TAGS: (&str, &str) = key_and_value_tags or ("", "");
    /// Words that stand between bars before a tag's name.
    TAG_PREFIXES: &str = tag_prefixes or "";
    /// What stands before a tool's name and is no part of it.
    NAME_PREFIXES: &str = name_prefixes or "";
    /// What stands after a tool's name and is no part of it.
    NAME_SUFFIXES: &str = name_suffixes or "";
    /// Words between a call's opener and its arguments that are not its name.
    FILLERS: &str = fillers or "";
    /// Tokens in square brackets that stand there too.
    FILLER_TOKENS: &str = filler_tokens or "";
    /// Tokens that a call's id follows.
    ID_TOKENS: &str = id_tokens or "";
    /// In a call that is written as JSON, the keys of the tool's name.
    NAME_KEYS: &str = name_keys or "";
    /// The keys of its arguments.
    ARGUMENT_KEYS: &str = argument_keys or "";
    /// The other keys that it may have.
    OTHER_KEYS: &str = other_keys or "";
    /// The keys of a list of such calls.
    CALL_LISTS: &str = call_lists or "";
    /// Tokens that a word for a role or a channel follows.
    ROLE_TOKENS: &str = role_tokens or "";
    /// Special tokens that do not begin with a bar, and mean nothing to the reader.
    TOKENS: &str = tokens or "";
    /// Tokens that open and close a string.
    QUOTE_TOKENS: &str = quotes or "";
    /// Tokens that end a turn.
    TURN_ENDS: &str = turn_ends or "";
    /// What opens a turn that is not the model's.
    OTHER_TURNS: &str = other_turns or "";
    /// What gives the word back to the model.
    OWN_TURNS: &str = own_turns or "";
    /// A tool's result that starts a line, and what must have stood before it.
    RESULT_LINES: (Stretch, &str) = result_lines or (("", &[]), "");
}

/// The first of `texts` that `rest` starts with.
#[inline]
pub fn starting(texts: &'static [&'static str], rest: &[u8]) -> Option<&'static str> {
    let second = rest.get(1)?;
    texts.iter().copied().find(|text| text.as_bytes()[1] == *second && rest.starts_with(text.as_bytes()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_column_holds_every_familys_cells() {
        assert_eq!(CALL_TOKENS.len(), FAMILIES.iter().map(|family| family.call_tokens.len()).sum::<usize>());
        assert!(CALL_TOKENS.contains(&"[TOOL_CALLS]") && CALL_TOKENS.contains(&"<|tool_call_start|>"));
    }

    #[test]
    fn what_is_searched_for_has_two_bytes() {
        let searched = [CALL_TOKENS, RECIPIENTS, TOKENS, TURN_ENDS, OTHER_TURNS, OWN_TURNS, FILLER_TOKENS, ID_TOKENS];
        assert!(searched.concat().iter().all(|text| text.len() > 1));
        assert_eq!(starting(TURN_ENDS, b"</s> and"), Some("</s>"));
        assert_eq!(starting(TURN_ENDS, b"<"), None);
    }
}
